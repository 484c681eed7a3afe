// A terminal, with the keys that a phone's keyboard lacks.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { useTerminalFocus } from "./focus";
import { Screen, type Status } from "./screen";
import "./style/terminal.css";

const KEYS = [
  ["Esc", "Escape", "\x1b"],
  ["Tab", "Tab", "\t"],
  ["⇧Tab", "Shift-Tab", "\x1b[Z"],
  ["^C", "Ctrl-C", "\x03"],
  ["←", "Left", "\x1b[D"],
  ["↓", "Down", "\x1b[B"],
  ["↑", "Up", "\x1b[A"],
  ["→", "Right", "\x1b[C"],
  ["Enter", "Enter", "\r"],
] as const;

interface Props {
  session: string;
  /** The agent's, when the session is an agent's. */
  pid?: number | null;
  /** The agent has no process for now, and gets its next in the same terminal. */
  asleep?: boolean;
  /** What the agent is waiting to be told, which a screen of another window's size may cut off. */
  question?: string | null;
  /** What to offer once the program has ended. */
  children?: ComponentChildren;
}

export function TerminalView({ session, pid, asleep, question, children }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const screen = useRef<Screen>();
  const [status, setStatus] = useState<Status>({ is: "connecting" });
  const [dropped, setDropped] = useState(false);
  const [foreign, setForeign] = useState(false);

  useLayoutEffect(() => {
    const created = (screen.current = new Screen(host.current!, session, { status: setStatus, dropped: setDropped, foreign: setForeign }));
    return () => created.dispose();
  }, [session]);

  const last = useRef({ pid, asleep });
  useEffect(() => {
    if (pid && pid !== last.current.pid && !last.current.asleep) screen.current?.reconnect();
    last.current = { pid, asleep };
  }, [pid, asleep]);

  useTerminalFocus(pid !== null || asleep === true);

  function press(keys: string) {
    const { terminal } = screen.current!;
    terminal.input(terminal.modes.applicationCursorKeysMode ? keys.replace(/\[([A-D])/, "O$1") : keys);
  }

  return (
    <div class="console" data-status={status.is}>
      <div class="screen" ref={host} />
      <p class="leave dim">
        <kbd>Ctrl ]</kbd> leaves the terminal
      </p>
      {status.is === "live" && (
        <div class="notes">
          {dropped && (
            <p class="warn" role="alert">
              Some keys may not have arrived. Read the screen before you type again.
            </p>
          )}
          {foreign && question && <p class="question trouble">{question}</p>}
          {foreign && (
            <button onMouseDown={(event) => event.preventDefault()} onClick={() => screen.current?.takeSize()}>
              Fit to this window
            </button>
          )}
        </div>
      )}
      {status.is === "lost" && (
        <p class="overlay row" role="status">
          <span class="spinner" /> Reconnecting. Keys are not being sent.
        </p>
      )}
      {status.is === "ended" && (
        <p class="ended row" role="status">
          {status.why ?? "Nothing is running here."} {children}
        </p>
      )}
      <div class="touch">
        {KEYS.map(([face, name, keys]) => (
          // Refusing the focus leaves the phone's keyboard as it is.
          <button key={name} aria-label={name} onMouseDown={(event) => event.preventDefault()} onClick={() => press(keys)}>
            {face}
          </button>
        ))}
      </div>
    </div>
  );
}
