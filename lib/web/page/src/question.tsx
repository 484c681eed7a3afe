// What the agent asks, with a button for each option; or else what it last said.
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { get, postPromptly, query } from "./api";
import { draft, spend } from "./drafts";
import { TaskLink } from "./fleet";
import { leavesFocus } from "./focus";
import { tasks } from "./live";
import { markdown } from "./markdown";
import { bind, Empty, Problem, submitOnCtrlEnter, useLoad } from "./parts";
import { visible } from "./patch";
import { track } from "./toasts";
import type { Question, Task } from "./types";

const SETTLE_MS = 800;

/**
 * Whether what has just been drawn may be pressed. A press that begins sooner was meant for what was there before,
 * so it starts the wait anew; that covers a finger that is held down, and one that goes on tapping.
 */
function useSettled() {
  const settled = useSignal(false);
  const timer = useRef<ReturnType<typeof setTimeout>>();
  function wait() {
    clearTimeout(timer.current);
    settled.value = false;
    if (!document.hidden) timer.current = setTimeout(() => (settled.value = true), SETTLE_MS);
  }
  useLayoutEffect(() => {
    const stop = new AbortController();
    const options = { signal: stop.signal };
    const onRelease = () => settled.value || wait();
    addEventListener("pointerdown", () => clearTimeout(timer.current), options);
    addEventListener("pointerup", onRelease, options);
    addEventListener("pointercancel", onRelease, options);
    document.addEventListener("visibilitychange", wait, options);
    wait();
    return () => {
      stop.abort();
      clearTimeout(timer.current);
    };
  }, []);
  return settled.value;
}

/** Only a plan is Markdown. A command or an edit is shown to the letter, with what would be hidden in it. */
function QuestionText({ question: { kind, text } }: { question: Question }) {
  if (kind === "plan") return markdown(text);
  return <pre class={kind === "question" ? "asked prose" : "asked"}>{text.split("\n").map(visible).join("\n")}</pre>;
}

/** One question, for as long as it is asked. The next gets a new form. */
function AnswerForm({ task, question }: { task: Task; question: Question }) {
  const words = draft(`answer:${task.id}`);
  const chosen = useSignal<string>();
  const settled = useSettled();
  const barred = !settled || chosen.value !== undefined;

  function answer(text: string) {
    if (!settled || chosen.value !== undefined) return;
    chosen.value = text;
    const sent = spend(text === words.value ? [words] : [], () => postPromptly("fleet/answer", { task: task.id, expect: question.id, text }));
    sent.catch(() => (chosen.value = undefined));
    track(`Answering ${task.name}`, sent); // a refusal must outlast this form
  }

  return (
    <form
      class="stack answer"
      onKeyDown={submitOnCtrlEnter}
      onSubmit={(event) => {
        event.preventDefault();
        answer(words.value);
      }}
    >
      <QuestionText question={question} />
      {question.options.map((label, i) => (
        <button key={i} type="button" aria-disabled={barred} onClick={() => answer(`${i + 1}`)} {...leavesFocus}>
          {visible(label)}
        </button>
      ))}
      {!["trust", "menu"].includes(question.kind) && (
        <div class="row">
          <textarea
            rows={2}
            required
            aria-label="Your answer"
            placeholder={question.kind === "question" ? "Or answer in your own words" : "Or refuse, and say what to do instead"}
            {...bind(words)}
          />
          <button type="submit" aria-disabled={barred}>
            Send
          </button>
        </div>
      )}
    </form>
  );
}

/** A row's reply may lack its middle, so it serves only until the whole has come. */
function Reply({ task, listed }: { task: Task; listed: string }) {
  const { value, failure } = useLoad(() => get<Task>(query("fleet/status", { task: task.id })), []);
  const reply = value?.reply ?? listed;
  const view = useMemo(() => markdown(reply), [reply]);
  return (
    <>
      {failure && <Problem failure={failure} />}
      {view}
    </>
  );
}

export function Asked({ task }: { task: Task }) {
  const { question, reply } = task;
  const next = tasks.value?.find((other) => other.state === "waiting" && !other.archived && other.id !== task.id);
  return (
    <div key={question?.id} class="scroll" tabIndex={0}>
      <div class="page stack">
        {question && <AnswerForm task={task} question={question} />}
        {next && (
          <section>
            <h2>Next that waits</h2>
            <TaskLink task={next} withRepo />
          </section>
        )}
        {!question && reply && <Reply key={reply} task={task} listed={reply} />}
        {!question && !reply && <Empty>{task.state === "working" ? "The agent is at work." : "No reply yet."}</Empty>}
      </div>
    </div>
  );
}
