// One task: what it is, what can be done with it, and its tabs.
import { ActionButton, Menu, taskActions } from "./actions";
import { Badges, Mark, trouble } from "./badges";
import { Details } from "./details";
import { openDialog } from "./dialog";
import { Diff } from "./diff";
import { CloseShellForm } from "./forms";
import { repoName, shellsOf } from "./live";
import { Icon } from "./parts";
import { Plans } from "./plans";
import { href, route } from "./route";
import { TerminalView } from "./terminal";
import type { Task } from "./types";

interface Tab {
  id: string;
  label: string;
  key?: string;
  shell?: boolean;
}

export function tabsOf(task: Task): Tab[] {
  return [
    { id: "agent", label: "Agent", key: "a" },
    ...(task.target ? [{ id: "diff", label: "Diff", key: "d" }] : []),
    { id: "plan", label: "Plan", key: "p" },
    { id: "details", label: "Details", key: "t" },
    ...shellsOf(task).map(({ id, label }, i) => ({ id, label, key: i < 9 ? `${i + 1}` : undefined, shell: true })),
  ];
}

export function Back() {
  return (
    <a class="back" href={href()} aria-label="Back to the fleet">
      <Icon of="back" />
    </a>
  );
}

function Pane({ task, tab }: { task: Task; tab: Tab }) {
  if (tab.id === "diff") return <Diff task={task} />;
  if (tab.id === "plan") return <Plans task={task} />;
  if (tab.id === "details") return <Details task={task} />;
  if (tab.shell) return <TerminalView session={tab.id} />;
  return (
    <TerminalView session={task.id} pid={task.pid}>
      <ActionButton of={taskActions(task).resume} class="primary" />
    </TerminalView>
  );
}

export function TaskView({ task }: { task: Task }) {
  const actions = taskActions(task);
  const tabs = tabsOf(task);
  const open = tabs.find(({ id }) => id === route.value.tab) ?? tabs[0]!;
  const problem = trouble(task);
  return (
    <>
      <header class="head">
        <Back />
        <div class="row grow">
          <Mark of={task.state} />
          <h1 class="clip">{task.name}</h1>
          <span class="dim clip grow wide">{task.title}</span>
        </div>
        <ActionButton of={actions.expedite} />
        <ActionButton of={actions.send} class={task.stage === "ready" ? "wide" : ""} />
        <ActionButton of={actions.approve} class="wide" />
        <ActionButton of={actions.check} class="wide" />
        <ActionButton of={actions.merge} class={task.stage === "ready" ? "primary" : "wide"} />
        <ActionButton of={actions.undo} />
        <Menu title={task.name} actions={Object.values(actions)} />
        <p class="facts">
          <span class={`state ${task.state}`}>{task.state}</span>
          <Badges task={task} />
          <span class="dim">{[repoName(task.repo), task.agent, task.label].filter(Boolean).join(" · ")}</span>
        </p>
      </header>
      <nav class="tabs" aria-label="Views">
        {tabs.map((tab) => (
          <span key={tab.id} class="row">
            <a href={href("task", task.id, tab.id)} aria-current={tab === open ? "page" : undefined} title={tab.key && `${tab.label} (${tab.key})`}>
              {tab.label}
            </a>
            {tab.shell && tab === open && (
              <button class="quiet" aria-label={`Close ${tab.label}`} onClick={() => openDialog(<CloseShellForm id={tab.id} label={tab.label} />)}>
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
      {/* The terminal shows its own question, and a banner would resize it just as the user answers. */}
      {problem && !(open.id === "agent" && task.state === "waiting") && <p class="banner bad clip">{problem}</p>}
      <Pane key={open.id} task={task} tab={open} />
    </>
  );
}
