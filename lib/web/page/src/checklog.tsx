// The log of a task's check: live while it runs, and afterwards for as long as its result stands.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Failure, get, query } from "./api";
import { Empty, Problem } from "./parts";
import { usePoll } from "./poll";
import type { Task } from "./types";

const RUNNING_MS = 400;
const RESTING_MS = 1500;
const MAX_CHARS = 4_000_000; // more would slow the page down; the download has it all
const LOOKS = { running: "warn", passed: "good", failed: "bad" };

interface Update {
  run: string;
  result: keyof typeof LOOKS;
  command: string;
  log: { start: number; next: number; lines: string; partial: string };
}

interface Followed extends Update {
  /** The lines so far, in the pieces in which they came, so that only the last is laid out anew. */
  pieces: { start: number; lines: string }[];
}

function append(known: Followed | null | undefined, update: Update): Followed {
  const { start, lines } = update.log;
  const continues = known?.run === update.run && known.log.next === start;
  const pieces = continues ? [...known.pieces] : [];
  if (lines) pieces.push({ start, lines });
  let size = pieces.reduce((sum, piece) => sum + piece.lines.length, 0);
  while (size > MAX_CHARS) size -= pieces.shift()!.lines.length;
  return { ...update, pieces };
}

/** The check is undefined until the server has answered, and null if there is none. */
function useCheck(task: Task): { check?: Followed | null; failure?: Failure } {
  const known = useRef<Followed | null>();
  const [result, setResult] = useState({});
  usePoll(
    async (signal) => {
      const from = { run: known.current?.run ?? "", offset: `${known.current?.log.next ?? 0}` };
      try {
        const update = await get<Update | null>(query("fleet/check/follow", { task: task.id, ...from }), { signal });
        known.current = update && append(known.current, update);
        setResult({ check: known.current });
      } catch (error) {
        if (!signal.aborted) setResult({ check: known.current, failure: Failure.from(error) });
      }
      return known.current?.result === "running" ? RUNNING_MS : RESTING_MS;
    },
    [task.id, task.check, task.check_log],
  );
  return result;
}

/** It keeps to the end of the log, unless the user has scrolled away from there. */
function Log({ check }: { check: Followed }) {
  const box = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [check.log.next, check.log.partial]);
  function scrolled() {
    const { scrollHeight, scrollTop, clientHeight } = box.current!;
    atEnd.current = scrollHeight - scrollTop - clientHeight < 20;
  }
  const skipped = (check.pieces[0] ?? check.log).start > 0;
  const silent = check.pieces.length === 0 && !check.log.partial;
  return (
    <div ref={box} class="scroll log" role="region" aria-label="Log of the check" tabIndex={0} onScroll={scrolled}>
      {skipped && <p class="warn">The log is too long to show from its start. Download it for the rest.</p>}
      {silent && <p class="dim">{check.result === "running" ? "No output yet." : "It printed nothing."}</p>}
      {check.pieces.map(({ start, lines }) => (
        <div key={start}>{lines}</div>
      ))}
      <div>{check.log.partial}</div>
    </div>
  );
}

export function CheckLog({ task }: { task: Task }) {
  const { check, failure } = useCheck(task);
  return (
    <>
      {check && (
        <div class="row check-head">
          <span class={`badge ${LOOKS[check.result]}`} role="status">
            {check.result}
          </span>
          <code class="clip grow" title={check.command}>
            {check.command}
          </code>
          <a class="link" href={`/api/${query("fleet/check/log", { task: task.id })}`} download>
            Download
          </a>
        </div>
      )}
      {failure && (
        <div class="check-head">
          <Problem failure={failure} />
        </div>
      )}
      {check === null && <Empty>This work has not been checked as it is now.</Empty>}
      {check && <Log key={check.run} check={check} />}
    </>
  );
}
