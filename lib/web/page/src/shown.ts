// Which work the user has been shown. Each merge, approval and pull request names it, so nothing written since rides along.
import type { Task } from "./types";

const diffs = new Map<string, string>();

export function noteShown(task: Task, snapshot: string) {
  diffs.set(task.id, snapshot);
}

/** The id of the task's diff as it was last drawn, or else of its row. */
export function shownOf(task: Task): string | undefined {
  return diffs.get(task.id) ?? task.review?.snapshot;
}
