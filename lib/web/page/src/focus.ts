// Where typing goes. A terminal that the user has turned to must get it, or its letters act as shortcuts.
import { batch, signal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { dialogOpen } from "./dialog";
import { go, href } from "./route";
import type { Task } from "./types";

/** Counts the times that the user has turned to a task, which may be the one on show. */
const visits = signal(0);

/** Goes to a task, or to one of its tabs, and gives the keyboard to the terminal there. */
export function visit(task: string, ...tab: string[]) {
  batch(() => {
    go("task", task, ...tab);
    visits.value++;
  });
}

/** The tab at which to visit a task, where that is not its terminal. */
export function firstTab(task: Task): string[] {
  if (task.question) return ["reply"];
  return task.removed ? ["diff"] : [];
}

/** The props of a link that visits a task. */
export function visitLink(task: string, ...tab: string[]) {
  function onClick(event: MouseEvent) {
    const opensElsewhere = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
    if (opensElsewhere) return;
    event.preventDefault();
    visit(task, ...tab);
  }
  return { href: href("task", task, ...tab), onClick };
}

/** The props of a button that a click does not focus: the next space that was typed would press it again. */
export const leavesFocus = { onMouseDown: (event: MouseEvent) => event.preventDefault() };

function focusTerminal() {
  if (matchMedia("(pointer: coarse)").matches) return; // a phone's keyboard would cover half of the screen
  if (document.activeElement?.matches("input, textarea")) return; // the user is typing there
  document.querySelector<HTMLElement>(".xterm textarea")?.focus();
}

/** Focuses a terminal when its program starts and when it is visited, or as soon after as no dialog covers it. */
export function useTerminalFocus(running: boolean) {
  const due = useRef(false);
  const covered = dialogOpen.value;
  useLayoutEffect(() => {
    due.current = running;
  }, [running, visits.value]);
  useLayoutEffect(() => {
    if (covered || !due.current) return;
    due.current = false;
    focusTerminal();
  });
}
