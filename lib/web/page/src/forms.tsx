// The dialogs that ask before acting.
import { useSignal, type Signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { get, post, query } from "./api";
import { command, logOut, merge, remove, send } from "./commands";
import { Field, Form, Tick } from "./dialog";
import { discardDrafts, draft, spend, useChoice } from "./drafts";
import { jobs, repos, tasks, turnsUp } from "./live";
import { MessageField, useMessage } from "./message";
import { bind, plural, useLoad, verbatim } from "./parts";
import { currentRepo, go, route } from "./route";
import { toast } from "./toasts";
import { shownOf } from "./shown";
import type { Repo, Task } from "./types";

function AgentField({ repo, agent }: { repo: string; agent: Signal<string> }) {
  const { value: agents } = useLoad(() => get<string[]>(query("fleet/agents", { repo })), [repo]);
  // The form sends the agent that it shows: with none installed, that is a shell.
  useLayoutEffect(() => {
    if (agents && !agents.includes(agent.value)) agent.value = agents[0] ?? "";
  }, [agents]);
  return (
    <Field label="Agent">
      <select {...bind(agent)}>
        {agents?.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
    </Field>
  );
}

function RepoField({ path }: { path: Signal<string> }) {
  return (
    <Field label="Repository">
      <select required {...bind(path)}>
        {repos.value.map((repo) => (
          <option key={repo.path} value={repo.path}>
            {repo.name}
          </option>
        ))}
      </select>
    </Field>
  );
}

function BranchField({ branch, otherwise = "from the prompt" }: { branch: Signal<string>; otherwise?: string }) {
  return (
    <Field label="Branch">
      <input placeholder={otherwise} {...verbatim} {...bind(branch)} />
    </Field>
  );
}

function nearestRepo(): string {
  return (currentRepo.peek() ?? repos.peek()[0])?.path ?? "";
}

/** The text, or nothing if it is blank, which leaves the flag out. */
function given(text: Signal<string>): string | undefined {
  return text.value.trim() || undefined;
}

/** Starts a task from some drafts, and goes to it unless the user has moved on. */
async function start(path: "fleet/spawn" | "fleet/fork", used: Signal<string>[], body: object) {
  const from = location.hash;
  const [task] = await spend(used, () => post<Task[]>(path, body));
  if (task && location.hash === from) go("task", task.id);
}

export function SpawnForm() {
  const [prompt, branch, base] = [draft("spawn"), draft("spawn-branch"), draft("spawn-base")];
  const repo = useChoice("spawn-repo", prompt, nearestRepo());
  const agent = useChoice("spawn-agent", prompt, "");
  const plan = useChoice("spawn-plan", prompt, false);
  const yolo = useChoice("spawn-yolo", prompt, false);
  function submit() {
    const flags = { branch: given(branch), base: given(base), agent: given(agent), plan: plan.value || undefined, yolo: yolo.value || undefined };
    return start("fleet/spawn", [prompt, branch, base], { repo: repo.value, text: given(prompt), ...flags });
  }
  return (
    <Form title="New task" verb="Start" submit={submit}>
      <Field label="Prompt">
        <textarea rows={6} placeholder="What should the agent do?" {...bind(prompt)} />
      </Field>
      <div class="pairs">
        <RepoField path={repo} />
        <AgentField repo={repo.value} agent={agent} />
        <BranchField branch={branch} />
        <Field label="Start from">
          <input placeholder="the target" {...verbatim} {...bind(base)} />
        </Field>
      </div>
      <Tick on={plan}>Write a plan first</Tick>
      <Tick on={yolo}>Skip the agent’s permission prompts</Tick>
    </Form>
  );
}

export function ForkForm({ task }: { task: Task }) {
  const [prompt, branch] = [draft(`fork:${task.id}`), draft(`fork-branch:${task.id}`)];
  const submit = () => start("fleet/fork", [prompt, branch], { task: task.id, text: given(prompt), branch: given(branch) });
  return (
    <Form title={`Fork ${task.name}`} verb="Fork" submit={submit}>
      <p class="dim">The new task gets a copy of this one’s work and, with Claude Code or Codex, of its conversation.</p>
      <Field label="Prompt" hint="optional">
        <textarea rows={5} {...bind(prompt)} />
      </Field>
      <BranchField branch={branch} otherwise={`${task.name}-fork`} />
    </Form>
  );
}

export function WorktreeForm({ repo }: { repo: Repo }) {
  const [prompt, branch] = [draft(`worktree:${repo.path}`), draft(`worktree-branch:${repo.path}`)];
  const plan = useChoice(`worktree-plan:${repo.path}`, prompt, true);
  // The job may yet fail, so the prompt is kept until it has succeeded.
  async function submit() {
    const body = { org: repo.listed?.org, repo: repo.listed?.repo, branch: given(branch), prompt: given(prompt), plan: plan.value && !!given(prompt) };
    const { taskId } = await post<{ taskId: string }>("worktrees", body);
    void spend([prompt, branch], () => turnsUp(() => jobs.value.find(({ id, status }) => id === taskId && status === "succeeded")));
  }
  return (
    <Form title={`New worktree in ${repo.name}`} verb="Create" submit={submit}>
      <p class="dim">Give a prompt, a branch or both. No agent runs until you start one.</p>
      <Field label="Prompt">
        <textarea rows={5} required={!given(branch)} {...bind(prompt)} />
      </Field>
      <BranchField branch={branch} />
      <Tick on={plan}>Turn the prompt into a plan</Tick>
    </Form>
  );
}

function InitField({ text }: { text: Signal<string> }) {
  return (
    <Field label="Init command" hint="runs in each new worktree">
      <textarea class="mono" rows={2} placeholder="npm ci" {...verbatim} {...bind(text)} />
    </Field>
  );
}

export function CloneForm() {
  const [url, init] = [draft("clone"), draft("clone-init")];
  async function submit() {
    const body = { url: given(url), initCommand: given(init) };
    const { repo, cloned } = await spend([url, init], () => post<{ repo: { repo: string }; cloned: boolean }>("repos", body));
    toast(cloned ? `Cloned ${repo.repo}.` : `Listed ${repo.repo} again, with the checkout that it had.`);
  }
  return (
    <Form title="Add a repository" verb="Clone" submit={submit}>
      <Field label="URL">
        <input required placeholder="git@github.com:org/repo.git" {...verbatim} {...bind(url)} />
      </Field>
      <InitField text={init} />
    </Form>
  );
}

export function InitForm({ repo }: { repo: Repo }) {
  const init = useSignal(repo.listed?.initCommand ?? "");
  return (
    <Form title={`Set up ${repo.name}`} verb="Save" submit={() => post("repos/init-command", { ...repo.listed, initCommand: init.value })}>
      <InitField text={init} />
    </Form>
  );
}

export function UnlistForm({ repo }: { repo: Repo }) {
  const submit = () => post("repos", { org: repo.listed?.org, repo: repo.listed?.repo }, "DELETE").then(() => go());
  return (
    <Form title={`Unlist ${repo.name}`} verb="Unlist" danger submit={submit}>
      <p>It leaves this list. Its files and its tasks stay.</p>
    </Form>
  );
}

export function StartForm({ task }: { task: Task }) {
  const agent = useSignal("");
  return (
    <Form title={`Start an agent in ${task.name}`} verb="Start" submit={() => command("resume", { task: task.id, agent: given(agent) })}>
      <AgentField repo={task.repo} agent={agent} />
    </Form>
  );
}

export function SendForm({ task }: { task: Task }) {
  const text = draft(`message:${task.id}`);
  return (
    <Form title={`Message ${task.name}`} verb="Send" submit={() => spend([text], () => send(task, text.value))}>
      <textarea required rows={5} aria-label="Message" {...bind(text)} />
    </Form>
  );
}

export function RenameForm({ task }: { task: Task }) {
  const label = useSignal(task.label ?? "");
  return (
    <Form title={`Label ${task.name}`} verb="Save" submit={() => command("rename", { task: task.id, text: label.value })}>
      <input aria-label="Label" {...bind(label)} />
    </Form>
  );
}

export function MergeForm({ task }: { task: Task }) {
  const message = useMessage(draft(`merge:${task.id}`), "fleet/merge", { task: task.id, stop: true, unfinished: true });
  const keep = useSignal(false);
  const push = useSignal(false);
  const pick = useSignal(false);
  const attempts = (tasks.value ?? []).filter(({ id, repo, group, removed }) => group && group === task.group && repo === task.repo && id !== task.id && !removed);
  const others = task.rivals;
  const expect = useSignal(shownOf(task)).value;
  const submit = () => spend([message.edited], async () => merge(task, { m: await message.text(), keep: keep.value, push: push.value, pick: pick.value, expect }));
  return (
    <Form title={`Merge ${task.name}`} verb={push.value ? "Merge and push" : `Merge into ${task.target}`} submit={submit}>
      <p>
        Its work{task.review && ` in ${plural(task.review.files, "file")}`}, committed or not, lands as one commit.{push.value ? " A push cannot be undone." : " You can undo it."}
        {others.length > 0 && <strong> It conflicts with {others.join(", ")}.</strong>}
        {!!task.review?.held.length && ` Held back: ${task.review.held.join(", ")}.`}
      </p>
      <MessageField label="Commit message" message={message} />
      <Tick on={keep}>Keep the task and its agent</Tick>
      {attempts.length > 0 && <Tick on={pick}>Remove the other attempts: {attempts.map(({ name }) => name).join(", ")}</Tick>}
      {task.upstream && <Tick on={push}>Push to {task.upstream.name}</Tick>}
      {task.upstream?.note && !push.value && <p class="dim">{task.upstream.note}</p>}
    </Form>
  );
}

export function ApproveForm({ task }: { task: Task }) {
  const expect = useSignal(shownOf(task)).value;
  return (
    <Form title={`Approve ${task.name}`} verb="Approve" submit={() => command("approve", { task: task.id, expect })}>
      <p>This marks its work as fit to merge, until that work changes.</p>
    </Form>
  );
}

export function ArchiveForm({ task }: { task: Task }) {
  return (
    <Form title={`Archive ${task.name}`} verb="Archive" submit={() => command("archive", { task: task.id })}>
      <p>It leaves the list until you unarchive it. Its work stays.</p>
    </Form>
  );
}

export function RemoveForm({ task }: { task: Task }) {
  return (
    <Form title={`Remove ${task.name}`} verb="Remove" danger submit={() => remove(task)}>
      <p>{task.target ? "Its agent stops, and its worktree goes to the trash. You can undo this for 7 days." : "Its agent stops. Its folder stays."}</p>
    </Form>
  );
}

export function StopForm({ task }: { task: Task }) {
  return (
    <Form title={`Stop ${task.name}`} verb="Stop" danger submit={() => command("stop", { task: task.id })}>
      <p>The agent ends, with all that it started. Its work and its conversation stay.</p>
    </Form>
  );
}

export function PullRequestForm({ task }: { task: Task }) {
  const expect = useSignal(shownOf(task)).value;
  return (
    <Form title={`Pull request for ${task.name}`} verb="Push" submit={() => command("pr", { task: task.id, expect })}>
      <p>
        This pushes its work, committed or not, and {task.pr ? `updates #${task.pr.number}` : `opens a pull request on ${task.target}`}.
      </p>
    </Form>
  );
}

export function CloseShellForm({ task, id, label }: { task: Task; id: string; label: string }) {
  async function submit() {
    await post("terminal/close", { sessionId: id });
    if (route.value.tab === id) go("task", task.id);
  }
  return (
    <Form title={`Close ${label}`} verb="Close shell" danger submit={submit}>
      <p>Whatever runs in it ends.</p>
    </Form>
  );
}

export function LogOutForm() {
  const keep = useSignal(false);
  async function submit() {
    await logOut();
    if (!keep.value) discardDrafts();
  }
  return (
    <Form title="Log out" verb="Log out" danger={!keep.value} submit={submit}>
      <p>This browser holds prompts or comments that you have not sent. Logging out deletes them.</p>
      <Tick on={keep}>Keep them: nobody else uses this browser</Tick>
    </Form>
  );
}
