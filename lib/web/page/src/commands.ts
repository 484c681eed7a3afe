// fl's commands, with what to say when they succeed and what to offer when they fail.
import { authenticate, Code, Failure, post, type Offer } from "./api";
import { shellsOf, tasks, turnsUp } from "./live";
import { plural } from "./parts";
import { currentTask, go, route } from "./route";
import { shownOf } from "./shown";
import { fetchSteps, refreshSteps, type Step } from "./steps";
import { toast } from "./toasts";
import type { Task } from "./types";

const LISTING_MS = 10_000; // an editor with a window of its own may be gone before it is ever listed

/** Runs a command, and shows what it said. */
export async function command(name: string, body: object, offer?: Offer) {
  const { messages, output } = await post<{ messages: string[]; output?: string }>(`fleet/${name}`, body);
  toast([...messages, output].filter(Boolean).join("\n"), offer);
}

async function offering<T>(work: Promise<T>, choose: (code?: number) => Offer | undefined): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const failure = Failure.from(error);
    failure.offer = choose(failure.code);
    throw failure;
  }
}

function latest(task: Task): Task {
  return tasks.value?.find(({ id }) => id === task.id) ?? task;
}

/** Undoes that very step, or fails if it is no longer there. */
export async function undo(step: Step) {
  const { messages } = await post<{ messages: string[] }>("fleet/undo", { repo: step.repo, step: step.id }).finally(refreshSteps);
  toast(messages.join("\n")); // its output is only the task's name again
}

/** Offers to undo the task's merge with that commit or, with null, its step of that kind. */
function undoOffer(task: Task, commit: string | null, what: Step["what"] = "rm"): Offer {
  async function run() {
    const steps = await fetchSteps();
    const step = steps.find(({ repo, name }) => repo === task.repo && name === task.name);
    const isSame = commit ? step?.commit === commit : step?.what === what;
    if (!step || !isSame) throw new Failure(`That is no longer the last thing that was done to ${task.name}.`);
    await undo(step);
  }
  return { label: "Undo", run };
}

export interface MergeFlags {
  m?: string;
  keep?: boolean;
  push?: boolean;
  pick?: boolean;
  stop?: boolean;
  resolve?: boolean;
  unfinished?: boolean;
  /** The id of the work that the user was shown. */
  expect: string | undefined;
}

function mergeOffer(task: Task, flags: MergeFlags, code?: number): Offer | undefined {
  if (code === Code.conflict || code === Code.checkFailed) {
    return { label: "Hand it back to the agent, then merge", run: () => merge(task, { ...flags, resolve: true }) };
  }
  if (code === Code.refused && !flags.stop && ["starting", "working", "waiting"].includes(latest(task).state)) {
    return { label: "Stop the agent and merge", danger: true, run: () => merge(task, { ...flags, stop: true }) };
  }
  if (code === Code.refused && !flags.unfinished && latest(task).unfinished && latest(task).review?.snapshot === flags.expect) {
    return { label: "Merge it unfinished", danger: true, run: () => merge(task, { ...flags, unfinished: true }) };
  }
}

export async function merge(task: Task, flags: MergeFlags) {
  const work = post<{ result: string; commit: string | null; files: string[] | null; held: string[]; pushed: string | null }[]>("fleet/merge", { task: task.id, ...flags });
  const [landed] = await offering(work, (code) => mergeOffer(task, flags, code));
  if (landed?.result !== "merged") return toast(`${task.name} has nothing to merge.`);
  const held = landed.held.length > 0 ? ` Held back: ${landed.held.join(", ")}.` : "";
  // One step's undo would bring back only the pick, so none is offered here.
  if (flags.pick) return toast(`Merged ${task.name} into ${landed.pushed ?? task.target}, and removed the other attempts.${held}`);
  if (landed.pushed) return toast(`Merged ${task.name} and pushed it to ${landed.pushed}: ${plural(landed.files?.length ?? 0, "file")}.${held}`);
  toast(`Merged ${task.name} into ${task.target}: ${plural(landed.files?.length ?? 0, "file")}.${held}`, undoOffer(task, landed.commit));
}

export async function sync(task: Task, resolve = false) {
  const offer = { label: "Hand it to the agent", run: () => sync(task, true) };
  const work = post<{ messages: string[]; output: string }>("fleet/sync", { task: task.id, resolve });
  const { messages, output } = await offering(work, (code) => (code === Code.conflict ? offer : undefined));
  toast(messages.join("\n"), output ? undoOffer(task, null, "sync") : undefined); // only a task that has moved is printed
}

export async function check(task: Task) {
  go("task", task.id, "check");
  const expect = shownOf(task);
  await offering(post("fleet/check", { task: task.id }), (code) => (code === Code.refused ? undefined : mergeOffer(task, { expect }, code)));
  toast(`${task.name} passed the check.`);
}

export async function remove(task: Task, force = false) {
  await offering(command("rm", { task: task.id, force }, undoOffer(task, null)), (code) =>
    code === Code.refused && !force ? { label: `Remove ${task.name} anyway`, danger: true, run: () => remove(task, true) } : undefined,
  );
  if (route.value.id === task.id) go();
}

export function send(task: Task, text: string) {
  return offering(command("send", { task: task.id, text }), () =>
    latest(task).pid === null && !latest(task).asleep
      ? { label: "Resume the agent", run: () => command("resume", { task: task.id }) } : undefined,
  );
}

/** Opens a terminal of the task, and goes to it unless the user has moved on. */
export async function openTerminal(task: Task, path: "terminal/open" | "fleet/edit", body: object = {}) {
  const { sessionId } = await post<{ sessionId: string }>(path, { task: task.id, ...body });
  void turnsUp(() => shellsOf(task).find(({ id }) => id === sessionId), LISTING_MS).then((listed) => {
    if (listed && currentTask.value?.id === task.id) go("task", task.id, sessionId);
  });
}

export function logOut() {
  return authenticate("logout");
}
