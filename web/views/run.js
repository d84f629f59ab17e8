// Starting a job: a suite in one click, or a form for any workload.
import { submit } from "../api.js";
import { curlCommand } from "../curl.js";
import { box, element, fill, muted } from "../dom.js";
import { machine, workloadNamed } from "../machine.js";
import { action, card, disclosure, heading, perform, picker, remember } from "../parts.js";
import { jobForm } from "./run-form.js";

/** @param {Suite} suite @param {AbortSignal} signal */
function suiteCard({ name, description }, signal) {
  const run = action("Run", () => submit({ suite: name }, signal));
  run.ariaLabel = `Run the ${name} suite`;
  return box("card suite", box("actions", element("h3", {}, name), run), muted(description));
}

/** @param {Workload} workload @param {View} view */
function formFor(workload, view) {
  const { fields, read } = jobForm(workload, view.query);
  const run = element("button", { class: "primary" }, `Run ${workload.name}`);
  const [actions, command] = [box("actions", run), box("")];
  const showCommand = () => fill(command, curlCommand(read()));
  const form = element(
    "form",
    { class: "view", oninput: showCommand },
    muted(workload.help),
    fields,
    actions,
  );
  form.onchange = () => {
    const typed = Object.entries(read()).map(([name, value]) => [name, [value].flat().join(", ")]);
    view.query = new URLSearchParams();
    remember(view, Object.fromEntries(typed));
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    perform(run, actions, () => submit(read(), view.signal));
  };
  showCommand();
  return [form, element("h3", {}, "The same request with curl"), command];
}

/** @param {View} view */
export function showView(view) {
  const { suites, workloads } = machine.catalog;
  const chosen = workloadNamed(view.query.get("workload")) ?? workloads[0];
  const custom = box("view", formFor(chosen, view));
  const choice = picker(
    "Workload",
    workloads.map(({ name }) => name),
    workloads.indexOf(chosen),
    (index) => {
      view.query = new URLSearchParams();
      remember(view, { workload: workloads[index].name });
      fill(custom, formFor(workloads[index], view));
    },
  );
  const suiteCommand = box("", curlCommand({ suite: suites[0].name }));
  const suiteChoice = picker(
    "Suite",
    suites.map(({ name }) => name),
    0,
    (index) => fill(suiteCommand, curlCommand({ suite: suites[index].name })),
  );
  fill(
    view.root,
    heading("Run", "A ready-made suite, or a benchmark of your own."),
    box(
      "suites",
      suites.map((suite) => suiteCard(suite, view.signal)),
    ),
    disclosure("A suite as a curl command", suiteChoice, suiteCommand),
    card(null, box("card-top", element("h2", {}, "Your own benchmark"), choice), custom),
  );
}
