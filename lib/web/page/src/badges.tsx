// A task's state and the facts about its work. Each has a word or a shape as well as a colour.
import { Icon } from "./parts";
import type { State, Task } from "./types";

export function Mark({ of }: { of: State }) {
  return (
    <span class={`mark ${of}`}>
      <Icon of={of} />
    </span>
  );
}

export function Counts({ added, deleted }: { added: number; deleted: number }) {
  return (
    <span class="counts">
      <span class="good">+{added}</span> <span class="bad">−{deleted}</span>
    </span>
  );
}

const STAGES = { queued: "", ready: "good", merging: "warn", failed: "bad", merged: "accent", missing: "bad" };

export function Badges({ task }: { task: Task }) {
  const { stage, review, approved, check, pr, archived } = task;
  const others = task.rivals;
  return (
    <>
      {!!review?.files && <Counts {...review} />}
      {stage !== "active" && <span class={`badge ${STAGES[stage]}`}>{stage === "failed" ? "merge failed" : stage}</span>}
      {task.unfinished && stage !== "merged" && <span class="badge warn">unfinished</span>}
      {!!review?.held.length && <span class="badge warn">{review.held.length} held back</span>}
      {approved && <span class="badge good">approved</span>}
      {check && <span class={`badge ${check === "passed" ? "good" : "bad"}`}>check {check}</span>}
      {others.length > 0 && <span class="badge warn">conflicts with {others.join(", ")}</span>}
      {pr && (
        <span class="badge">
          #{pr.number} {pr.state}
          {pr.ci && `, CI ${pr.ci}`}
        </span>
      )}
      {archived && <span class="badge">archived</span>}
    </>
  );
}

/** Whether the agent cannot go on without the user. */
export function stuck(task: Task): boolean {
  return task.state === "waiting" || task.state === "failed";
}

/** The agent's question or failure, or why its merge failed. */
export function trouble(task: Task): string | null {
  if (stuck(task) && task.message) return task.message;
  if (task.stage !== "failed" || !task.error) return null;
  return task.error.replace(/:?\n.*/s, ""); // a log follows the first line, and the task's details have that
}
