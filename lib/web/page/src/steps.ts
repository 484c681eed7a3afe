// The merges, removals and rewinds that are on record to be undone.
import { computed, effect, signal } from "@preact/signals";
import { get } from "./api";
import { currentTask } from "./route";
import type { Task } from "./types";

const REFRESH_MS = 4000; // no event tells of a commit on the target, or of a push

/** As fl undo --list --json gives it. */
export interface Step {
  id: string;
  what: "merge" | "rm" | "sync" | "rewind";
  time: string;
  task: string;
  name: string;
  repo: string;
  target: string | null;
  commit: string | null;
  removed: boolean;
  unmerged: boolean;
  stays: string | null;
  refusal: string | null;
}

/** Last first. Kept current only while a merged task is open. */
const steps = signal<Step[]>([]);
const openMergedTask = computed(() => (currentTask.value?.stage === "merged" ? currentTask.value.id : undefined));

export function fetchSteps(): Promise<Step[]> {
  return get<Step[]>("fleet/undoable");
}

export async function refreshSteps() {
  if (!openMergedTask.peek()) return;
  steps.value = await fetchSteps().catch(() => steps.peek()); // the page's banner tells of a lost connection
}

/** The merge of a task, if an undo of it would do anything now. */
export function undoableMerge(task: Task): Step | undefined {
  if (task.stage !== "merged") return undefined;
  return steps.value.find((step) => step.task === task.id && step.what === "merge" && !step.refusal);
}

/** Follows the steps until the returned function is called. */
export function followSteps(): () => void {
  return effect(() => {
    steps.value = [];
    if (!openMergedTask.value) return;
    let wanted = true;
    void (async () => {
      while (wanted) {
        if (!document.hidden) await refreshSteps();
        await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
      }
    })();
    return () => void (wanted = false);
  });
}
