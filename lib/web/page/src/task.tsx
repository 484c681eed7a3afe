// One task: what it is, what can be done with it, and its tabs.
import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { ActionButton, Menu, taskActions } from "./actions";
import { Badges, Mark, trouble } from "./badges";
import { CheckLog } from "./checklog";
import { Details } from "./details";
import { openDialog } from "./dialog";
import { Diff } from "./diff";
import { leavesFocus, visit, visitLink } from "./focus";
import { CloseShellForm } from "./forms";
import { repoName, shellsOf } from "./live";
import { Empty, Icon, Link } from "./parts";
import { Plans } from "./plans";
import { Asked } from "./question";
import { href, route } from "./route";
import { standingOf } from "./standing";
import { TerminalView } from "./terminal";
import type { Task } from "./types";

interface Tab {
  id: string;
  label: string;
  key?: string;
  shell?: boolean;
  ended?: boolean;
}

export function tabsOf(task: Task): Tab[] {
  return [
    { id: "agent", label: "Agent", key: "a" },
    { id: "reply", label: task.question ? "Question" : "Reply", key: "q" },
    ...(task.target ? [{ id: "diff", label: "Diff", key: "d" }, { id: "check", label: "Check", key: "c" }] : []),
    { id: "plan", label: "Plan", key: "p" },
    { id: "details", label: "Details", key: "t" },
    ...shellsOf(task).map(({ id, label }, i) => ({ id, label, key: i < 9 ? `${i + 1}` : undefined, shell: true })),
  ];
}

/** The tabs, with that of a shell that ended while it was open. Its terminal stays, or the next keys would go to the agent. */
function shownTabs(task: Task, open: string): Tab[] {
  const tabs = tabsOf(task);
  const isShell = open.includes("-"); // no other tab's id has a dash
  if (!isShell || tabs.some(({ id }) => id === open)) return tabs;
  return [...tabs, { id: open, label: "ended shell", shell: true, ended: true }];
}

function closeShell(task: Task, tab: Tab) {
  if (tab.ended) visit(task.id);
  else openDialog(<CloseShellForm task={task} id={tab.id} label={tab.label} />);
}

export function Back() {
  return (
    <a class="back" href={href()} aria-label="Back to the fleet">
      <Icon of="back" />
    </a>
  );
}

/** A view that is about no one task. */
export function Page({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <>
      <header class="head ruled">
        <Back />
        <h1>{title}</h1>
      </header>
      <div class="scroll">
        <div class="page stack">{children}</div>
      </div>
    </>
  );
}

/** A shell that had ended before its tab was opened has no screen to connect to. */
function ShellPane({ tab }: { tab: Tab }) {
  const seenRunning = useRef(false);
  seenRunning.current ||= !tab.ended;
  return seenRunning.current ? <TerminalView session={tab.id} /> : <Empty>This shell has ended.</Empty>;
}

function Pane({ task, tab }: { task: Task; tab: Tab }) {
  if (tab.id === "reply") return <Asked task={task} />;
  if (tab.id === "diff") return <Diff task={task} />;
  if (tab.id === "check") return <CheckLog task={task} />;
  if (tab.id === "plan") return <Plans task={task} />;
  if (tab.id === "details") return <Details task={task} />;
  if (tab.shell) return <ShellPane tab={tab} />;
  return (
    <TerminalView session={task.id} pid={task.pid} asleep={task.asleep} question={task.state === "waiting" ? task.message : null}>
      <ActionButton of={taskActions(task).resume} class="primary" />
    </TerminalView>
  );
}

export function TaskView({ task }: { task: Task }) {
  const actions = taskActions(task);
  const tabs = shownTabs(task, route.value.tab);
  const open = tabs.find(({ id }) => id === route.value.tab) ?? tabs[0]!;
  // These tabs show the question themselves, and a banner would resize a terminal just as the user answers.
  const showsQuestion = open.id === "agent" ? task.state === "waiting" : open.id === "reply" && !!task.question;
  const problem = !showsQuestion && trouble(task);
  return (
    <>
      <header class="head">
        <Back />
        <div class="row grow">
          <Mark of={standingOf(task).look} />
          <h1 class="clip">{task.name}</h1>
          <span class="dim clip grow wide">{task.title}</span>
        </div>
        <ActionButton of={actions.expedite} />
        <ActionButton of={actions.send} class={task.stage === "ready" ? "wide" : ""} />
        <ActionButton of={actions.sync} class="wide" />
        <ActionButton of={actions.approve} class="wide" />
        {/* It holds the place of Approve, so that a second tap lands on nothing. */}
        {actions.revoke.when && (
          <button class="wide" aria-disabled {...leavesFocus}>
            Approved
          </button>
        )}
        <ActionButton of={actions.check} class="wide" />
        <ActionButton of={actions.merge} class={task.stage === "ready" ? "primary" : "wide"} />
        <ActionButton of={actions.undo} />
        <Menu title={task.name} actions={Object.values(actions)} />
        <p class="facts">
          <Badges task={task} />
          {task.pr?.url && <Link to={task.pr.url}>Open #{task.pr.number}</Link>}
          <span class="dim">{[repoName(task.repo), task.agent, task.label].filter(Boolean).join(" · ")}</span>
        </p>
      </header>
      <nav class="tabs" aria-label="Views">
        {tabs.map((tab) => (
          <span key={tab.id} class="row">
            <a {...visitLink(task.id, tab.id)} aria-current={tab === open ? "page" : undefined} title={tab.key && `${tab.label} (${tab.key})`}>
              {tab.label}
            </a>
            {tab.shell && tab === open && (
              <button class="quiet" aria-label={`Close ${tab.label}`} onClick={() => closeShell(task, tab)} {...leavesFocus}>
                <Icon of="close" />
              </button>
            )}
          </span>
        ))}
        {actions.shell.when && (
          <button class="quiet dim" aria-label={actions.shell.label} onClick={actions.shell.run}>
            <Icon of="plus" /> Shell
          </button>
        )}
      </nav>
      {problem && <p class="banner bad trouble">{problem}</p>}
      <Pane key={open.id} task={task} tab={open} />
    </>
  );
}
