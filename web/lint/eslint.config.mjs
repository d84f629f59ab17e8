// tsc finds undefined names and wrong types; these rules cover what it lets pass.
const ERRORS = [
  "array-callback-return",
  "consistent-return",
  "eqeqeq",
  "no-cond-assign",
  "no-console",
  "no-constant-binary-expression",
  "no-debugger",
  "no-dupe-else-if",
  "no-empty",
  "no-eval",
  "no-fallthrough",
  "no-implied-eval",
  "no-new-func",
  "no-script-url",
  "no-self-compare",
  "no-shadow",
  "no-unreachable",
  "no-unused-private-class-members",
  "no-unused-vars",
  "no-useless-assignment",
  "no-useless-escape",
  "no-var",
  "object-shorthand",
  "prefer-const",
];
const MARKUP_SINKS = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe", "write"];

export default [
  {
    rules: {
      ...Object.fromEntries(ERRORS.map((rule) => [rule, "error"])),
      "no-restricted-properties": [
        "error",
        ...MARKUP_SINKS.map((property) => ({ property, message: "Build elements with dom.js." })),
      ],
    },
  },
];
