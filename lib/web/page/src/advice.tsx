// What to do about a failure: a button where the page has one, and otherwise fl's hint, which is written for a shell.
import { ActionButton, taskActions, type Action } from "./actions";
import type { Advised, Failure } from "./api";
import { closeDialog } from "./dialog";
import { visit } from "./focus";
import { tasks } from "./live";
import type { Task } from "./types";

function showing(label: string, task: Task, tab: string): Action {
  function run() {
    closeDialog();
    visit(task.id, tab);
  }
  return { label, run };
}

function actionFor({ verb, task: id }: Advised): Action | undefined {
  const task = tasks.value?.find((listed) => listed.id === id);
  if (!task) return undefined;
  const actions = taskActions(task);
  return {
    diff: showing("Read the diff", task, "diff"),
    terminal: showing(`Go to ${task.name}’s terminal`, task, "agent"),
    resume: actions.resume,
    "start-now": actions.expedite,
    stop: actions.stop,
    remove: actions.remove,
  }[verb];
}

export function Advice({ failure }: { failure: Failure }) {
  const action = failure.action && actionFor(failure.action);
  if (action) return <ActionButton of={action} />;
  return failure.hint ? <p class="dim">{failure.hint}</p> : null;
}
