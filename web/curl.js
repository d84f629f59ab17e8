// A job as a command for a POSIX shell.
import { box, element } from "./dom.js";
import { action } from "./parts.js";

const TOKEN_FILE = '"${GPUBENCH_TOKEN_FILE:-$HOME/.local/state/gpubench/token}"';

/** @param {string} text */
const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** JSON in which every character can be seen, and none steers a terminal. @param {object} job */
const visibleJson = (job) =>
  JSON.stringify(job).replace(/[\p{Cc}\p{Cf}]/gu, (character) =>
    character
      .split("")
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
      .join(""),
  );

/** The token goes through a pipe, since other users can read a command's arguments. @param {object} job */
const commandFor = (job) =>
  `sed 's/^/Authorization: Bearer /' ${TOKEN_FILE} |\n` +
  `  curl -H @- ${quoted(new URL("v1/jobs?wait=60", location.href).href)} \\\n` +
  `    -d ${quoted(visibleJson(job))}`;

/** @param {object} job */
export function curlCommand(job) {
  const text = element("pre", {}, commandFor(job));
  const copy = action("Copy", async () => {
    getSelection()?.selectAllChildren(text);
    // Browsers offer the clipboard only to HTTPS and loopback.
    if (!isSecureContext) throw new Error("The command is selected: press Ctrl-C to copy it.");
    await navigator.clipboard.writeText(commandFor(job));
    copy.textContent = "Copied";
  });
  return box("command", text, box("actions", copy));
}
