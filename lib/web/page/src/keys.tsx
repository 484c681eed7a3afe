// The keyboard. Single keys act only while nothing is being typed into.
// They may be stray typing, so none gives a verdict on a task or hides it: such a key opens a form, which takes Ctrl-Enter.
import { fleetActions, taskActions, type Action } from "./actions";
import { Dialog, openDialog } from "./dialog";
import { firstTab, visit } from "./focus";
import { tasks } from "./live";
import { currentTask } from "./route";
import { tabsOf } from "./task";
import { dismissToasts } from "./toasts";

function focus(selector: string): boolean {
  const element = document.querySelector<HTMLElement>(selector);
  element?.focus();
  return document.activeElement === element;
}

/** Moves the focus through the list that holds it, or else into the diff or the fleet. */
function step(by: number) {
  const list = document.activeElement?.closest("[data-list]") ?? document.querySelector(".diff") ?? document.querySelector(".fleet");
  const items = [...(list?.querySelectorAll<HTMLElement>("[data-step]") ?? [])];
  const at = items.indexOf(document.activeElement as HTMLElement);
  const from = at < 0 ? items.findIndex((item) => item.ariaCurrent) : at;
  items[Math.max(0, Math.min(items.length - 1, from + by))]?.focus();
}

function nextUrgent() {
  const urgent = tasks.value?.filter((task) => !task.archived && ["waiting", "failed", "done"].includes(task.state)) ?? [];
  const next = urgent[(urgent.findIndex((task) => task === currentTask.value) + 1) % urgent.length];
  if (next) visit(next.id, ...firstTab(next));
}

function openTab(task: string, tab: string) {
  (document.activeElement as HTMLElement).blur();
  visit(task, tab);
}

export const showKeys: Action = { label: "Keyboard shortcuts", key: "?", run: () => openDialog(<Help />) };

function bindings(): Action[] {
  const task = currentTask.value;
  return [
    { label: "Down the list or the diff", key: "j", run: () => step(1) },
    { label: "Up", key: "k", run: () => step(-1) },
    { label: "Next task that needs you", key: "w", run: nextUrgent },
    { label: "Filter", key: "/", run: () => focus(".side [type=search]") },
    ...Object.values(fleetActions()),
    showKeys,
    ...(task ? tabsOf(task).map((tab) => ({ ...tab, run: () => openTab(task.id, tab.id) })) : []),
    ...(task ? Object.values(taskActions(task)) : []),
  ];
}

export function KeyList() {
  const fixed = [
    { key: "Ctrl ]", label: "Leave the terminal" },
    { key: "Enter", label: "Open, or comment on a line" },
    { key: "Ctrl Enter", label: "Submit or confirm" },
    { key: "Esc", label: "Close or dismiss" },
  ];
  return (
    <dl class="keys">
      {[...bindings(), ...fixed]
        .filter(({ key }) => key)
        .map(({ key, label }) => (
          <div key={key}>
            <dt>{label}</dt>
            <dd>
              <kbd>{key}</kbd>
            </dd>
          </div>
        ))}
    </dl>
  );
}

function Help() {
  return (
    <Dialog title={showKeys.label}>
      <KeyList />
      {!currentTask.value && <p class="dim">An open task has more.</p>}
    </Dialog>
  );
}

function handler(event: KeyboardEvent): (() => unknown) | undefined {
  const target = event.target as HTMLElement;
  const modal = !!document.querySelector("dialog");
  if (event.ctrlKey && event.key === "]") return () => focus(".fleet [aria-current]") || target.blur(); // as in fl attach
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest(".xterm")) return;
  if (target.matches("textarea, select, input:not([type=checkbox])")) {
    if (target.matches(".side [type=search]") && ["Enter", "ArrowDown"].includes(event.key)) return () => focus(".fleet [data-step]");
    if (event.key !== "Escape" || modal) return;
    return () => focus(".line:has(+ .comment:focus-within) button") || target.blur();
  }
  if (target.matches("[data-step]") && ["ArrowDown", "ArrowUp"].includes(event.key)) return () => step(event.key === "ArrowUp" ? -1 : 1);
  if (modal) return;
  if (event.key === "Escape") return dismissToasts;
  if (event.repeat && !"jk".includes(event.key)) return;
  const action = bindings().find(({ key, when }) => key === event.key && when !== false);
  return action?.confirm ?? action?.run;
}

export function listenForKeys(): () => void {
  const onKey = (event: KeyboardEvent) => {
    const run = handler(event);
    if (!run) return;
    event.preventDefault();
    event.stopPropagation();
    run();
  };
  // In the capture phase, since a terminal takes every key that reaches it.
  addEventListener("keydown", onKey, true);
  return () => removeEventListener("keydown", onKey, true);
}
