// All that the user can do, listed once for the buttons, the menus and the keys.
import type { VNode } from "preact";
import { check, command, logOut, openTerminal, sync } from "./commands";
import { closeDialog, Dialog, openDialog } from "./dialog";
import { hasDrafts } from "./drafts";
import { leavesFocus } from "./focus";
import * as forms from "./forms";
import { repos } from "./live";
import { allowNotices, permission } from "./notices";
import { Icon } from "./parts";
import { shownOf } from "./shown";
import { toast, track } from "./toasts";
import type { Repo, Task } from "./types";
import { UndoForm, undoMergeAction } from "./undo";

export interface Action {
  label: string;
  /** As in the dashboard of fl watch, where that has one. */
  key?: string;
  /** False when it makes no sense just now. */
  when?: boolean;
  run: () => void;
  /** What its key does in place of run, which would act without asking. */
  confirm?: () => void;
}

function ask(form: VNode) {
  return () => openDialog(form);
}

async function revoke(task: Task) {
  await command("approve", { task: task.id, revoke: true });
  toast(`${task.name} is no longer approved.`);
}

export function taskActions(task: Task) {
  const gone = task.stage === "missing" || task.removed;
  const running = task.pid !== null || task.asleep;
  const queued = task.stage === "queued";
  const landable = !gone && task.target !== null && task.stage !== "merging" && task.review?.files !== 0;
  const now = (doing: string, work: () => Promise<unknown>) => () => track(`${doing} ${task.name}`, work());
  const run = (doing: string, name: string, flags = {}) => now(doing, () => command(name, { task: task.id, ...flags }));
  return {
    send: { label: "Message", key: "i", when: running, run: ask(<forms.SendForm task={task} />) },
    resume: {
      label: task.agent ? "Resume" : "Start an agent",
      key: "r",
      when: !running && !gone,
      run: task.agent ? run("Resuming", "resume") : ask(<forms.StartForm task={task} />),
    },
    expedite: { label: "Start now", when: queued, run: run("Starting", "resume", { now: true }) },
    fork: { label: "Fork", when: !gone && !queued && !!task.agent && task.target !== null, run: ask(<forms.ForkForm task={task} />) },
    approve: {
      label: "Approve",
      key: "P",
      when: landable && !task.approved,
      run: now("Approving", () => command("approve", { task: task.id, expect: shownOf(task) })),
      confirm: ask(<forms.ApproveForm task={task} />),
    },
    revoke: { label: "Revoke approval", when: landable && task.approved, run: now("Revoking the approval of", () => revoke(task)) },
    check: { label: "Check", key: "C", when: landable, run: now("Checking", () => check(task)) },
    sync: { label: "Sync", when: !gone && task.target !== null && task.stage !== "merging", run: now("Syncing", () => sync(task)) },
    merge: { label: "Merge", key: "m", when: landable, run: ask(<forms.MergeForm task={task} />) },
    undo: undoMergeAction(task),
    pr: { label: "Pull request", when: landable, run: ask(<forms.PullRequestForm task={task} />) },
    feedback: {
      label: "Hand CI and reviews to the agent",
      when: !gone && task.agent !== null && (task.pr?.state === "open" || task.pr?.state === "draft"),
      run: run("Reading the pull request of", "pr", { resolve: true }),
    },
    shell: { label: "New shell", key: "!", when: !gone, run: now("Opening a shell in", () => openTerminal(task, "terminal/open", { newSession: true })) },
    edit: { label: "Open in the editor", key: "e", when: !gone, run: now("Opening the editor in", () => openTerminal(task, "fleet/edit")) },
    rename: { label: "Label", when: !gone, run: ask(<forms.RenameForm task={task} />) },
    archive: task.archived
      ? { label: "Unarchive", key: "A", run: run("Unarchiving", "archive", { restore: true }) }
      : { label: "Archive", key: "A", run: run("Archiving", "archive"), confirm: ask(<forms.ArchiveForm task={task} />) },
    stop: { label: "Stop the agent", key: "s", when: running, run: ask(<forms.StopForm task={task} />) },
    remove: { label: "Remove", key: "X", when: !gone || task.stage === "missing", run: ask(<forms.RemoveForm task={task} />) },
  } satisfies Record<string, Action>;
}

export function repoActions(repo: Repo) {
  const when = !!repo.listed;
  return {
    worktree: { label: "New worktree", when, run: ask(<forms.WorktreeForm repo={repo} />) },
    init: { label: "Edit the init command", when, run: ask(<forms.InitForm repo={repo} />) },
    unlist: { label: "Unlist", when, run: ask(<forms.UnlistForm repo={repo} />) },
  } satisfies Record<string, Action>;
}

export function fleetActions() {
  const when = repos.value.length > 0;
  return {
    spawn: { label: "New task", key: "n", when, run: ask(<forms.SpawnForm />) },
    clone: { label: "Add a repository", run: ask(<forms.CloneForm />) },
    undo: { label: "Undo a merge, sync or removal", key: "u", run: ask(<UndoForm />) },
    notices: { label: "Turn on notifications", when: permission.value !== "granted", run: () => void allowNotices() },
    logOut: { label: "Log out", run: () => (hasDrafts() ? openDialog(<forms.LogOutForm />) : track("Logging out", logOut())) },
  } satisfies Record<string, Action>;
}

export function ActionButton({ of, class: look }: { of: Action; class?: string }) {
  if (of.when === false) return null;
  return (
    <button type="button" class={look} title={of.key && `${of.label} (${of.key})`} onClick={of.run} {...leavesFocus}>
      {of.label}
    </button>
  );
}

export function Menu({ title, actions }: { title: string; actions: Action[] }) {
  const choose = (action: Action) => () => {
    closeDialog();
    action.run();
  };
  const menu = (
    <Dialog title={title}>
      <div class="menu" data-list>
        {actions
          .filter((action) => action.when !== false)
          .map((action) => (
            <button key={action.label} class="quiet" data-step onClick={choose(action)}>
              {action.label}
              {action.key && <kbd aria-hidden="true">{action.key}</kbd>}
            </button>
          ))}
      </div>
    </Dialog>
  );
  return (
    <button class="quiet" aria-label={`Menu of ${title}`} aria-haspopup="dialog" onClick={ask(menu)} {...leavesFocus}>
      <Icon of="more" />
    </button>
  );
}
