// Where a task stands, in one word: its agent's state or its work's stage, whichever says more. The words are those of fl ls.
import type { State, Task } from "./types";
import { LIVE, REMOVED } from "./words";

export interface Standing {
  word: string;
  /** The state whose shape and colour it has. */
  look: State;
}

const LOOKS: Record<string, State | undefined> = { missing: "failed", stuck: "failed", merging: "working", verifying: "working", queued: "dormant" };

export function standingOf({ state, stage, removed }: Task): Standing {
  const words = removed ? REMOVED : LIVE;
  const word = words[state]?.[stage] ?? state;
  if (word === state) return { word, look: state };
  if (word === "ready" && !removed) return { word, look: state }; // it still says whether the task has been read
  return { word, look: LOOKS[word] ?? "merged" };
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
