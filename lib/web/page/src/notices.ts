// Calls the user back: a count in the tab's title, and a notification when a task needs them.
import { effect, signal } from "@preact/signals";
import { firstTab } from "./focus";
import { repoName, tasks } from "./live";
import { currentTask, go } from "./route";
import { toast } from "./toasts";
import type { State, Task } from "./types";

const WORDS: Partial<Record<State, string>> = { waiting: "is waiting", failed: "failed", done: "is done" };

// Browsers offer notifications only over HTTPS and on localhost.
export const permission = signal("Notification" in window && isSecureContext ? Notification.permission : "denied");

export async function allowNotices() {
  if (permission.value === "default") permission.value = await Notification.requestPermission();
  if (permission.value === "granted") toast("You will be told when a task waits, fails or finishes.");
  else toast("The browser blocks notifications. They need its permission, and HTTPS or localhost.");
}

async function notify(task: Task, words: string) {
  const title = `${task.name} ${words}`;
  const said = task.state === "done" ? task.reply_line : task.message;
  const options = { body: `${repoName(task.repo)}: ${said ?? task.title ?? ""}`, tag: task.id, renotify: true };
  try {
    const notice = new Notification(title, options);
    notice.onclick = () => {
      focus();
      go("task", task.id, ...firstTab(task));
      notice.close();
    };
  } catch {
    // Phones show them only through a service worker.
    await navigator.serviceWorker.register("/worker.js");
    await (await navigator.serviceWorker.ready).showNotification(title, options);
  }
}

export function announce() {
  effect(() => {
    const waiting = tasks.value?.filter((task) => task.state === "waiting" && !task.archived).length;
    document.title = `${waiting ? `(${waiting}) ` : ""}${currentTask.value ? `${currentTask.value.name} · ` : ""}fl`;
  });

  let before: Map<string, State> | undefined;
  tasks.subscribe((now) => {
    for (const task of (before && now) ?? []) {
      const words = WORDS[task.state];
      const changed = before?.get(task.id) !== task.state;
      const watched = document.hasFocus() && currentTask.value?.id === task.id;
      if (words && changed && !watched && !task.archived && permission.value === "granted") notify(task, words).catch(console.warn);
    }
    before = now && new Map(now.map(({ id, state }) => [id, state]));
  });
}
