// A task's state and the facts about its work. Each has a word or a shape as well as a colour.
import { Icon, when } from "./parts";
import { standingOf } from "./standing";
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

export function Badges({ task }: { task: Task }) {
  const { stage, review, approved, check, pr, archived } = task;
  const others = task.rivals;
  const { word, look } = standingOf(task);
  return (
    <>
      <span class={`state ${word === "ready" ? "good" : look}`}>
        {word}
        {word === "paused" && (task.resumes_at ? ` until ${when(task.resumes_at)}` : " by a usage limit")}
      </span>
      {task.group && <span class="badge">attempt of {task.group}</span>}
      {task.parent && <span class="badge">on {task.parent}</span>}
      {!!review?.files && <Counts {...review} />}
      {task.unfinished && stage !== "merged" && word !== "paused" && <span class="badge warn">unfinished</span>}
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
export function needsUser(task: Task): boolean {
  return task.state === "waiting" || task.state === "failed";
}

/** The agent's question or failure, or why its merge failed. */
export function trouble(task: Task): string | null {
  if (needsUser(task) && task.message) return task.message;
  if (standingOf(task).word !== "stuck" || !task.error) return null;
  return task.error.replace(/:?\n.*/s, ""); // a log follows the first line, and the task's details have that
}
