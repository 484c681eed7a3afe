// Where a task stands, in one word: its agent's state or its work's stage, whichever says more. The words are those of fl ls.
import type { State, Task } from "./types";

export interface Standing {
  word: string;
  /** The state whose shape and colour it has. */
  look: State;
}

export function standingOf({ state, stage, removed }: Task): Standing {
  const ofAgent = { word: state, look: state };
  if (state === "waiting") return ofAgent;
  if (stage === "missing") return { word: stage, look: "failed" };
  if (stage === "merging") return { word: stage, look: "working" };
  if (stage === "queued" && state !== "failed") return { word: stage, look: "dormant" };
  if (removed) return { word: stage, look: "merged" };
  if (!["done", "idle", "dormant"].includes(state)) return ofAgent;
  if (stage === "failed") return { word: "unmerged", look: "failed" };
  if (stage === "ready") return { word: stage, look: state };
  if (stage === "merged") return { word: stage, look: stage };
  return ofAgent;
}

/** Whether a task has been merged, and has no agent left to look at. */
export function isLanded(task: Task): boolean {
  return standingOf(task).word === "merged" && !task.attachable;
}

/** What a task was doing until a reboot or a crash, if that is worth saying. */
export function wasDoing({ was, stage }: Task): string | null {
  if (was === "idle" || stage === "queued") return null;
  return was === "done" ? "unread" : was;
}
