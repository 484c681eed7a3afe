// An xterm.js terminal, tied to a session's socket for as long as it can be seen.
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { Link, type Size } from "./link";
import { Typing } from "./typing";

const RETRY_MS = 1000;
const ROWS_BELOW_CURSOR = 6; // a dialog's other choices, or a status line
const ROWS_UNDER_NOTES = 12;

export type Status = { is: "connecting" | "live" | "lost" } | { is: "ended"; why?: string };

/** What a screen tells the view around it. */
export interface Reports {
  status: (status: Status) => void;
  /** Whether the last keys were dropped, or may have been. */
  dropped: (dropped: boolean) => void;
  /** Whether the program draws for another window's size. */
  foreign: (foreign: boolean) => void;
}

const PALETTE = { red: "#f2666b", green: "#4cc38a", yellow: "#e0b341", blue: "#6c95f7", magenta: "#c481e3", cyan: "#3dbdcd", brightBlack: "#7a8394" };

export class Screen {
  readonly terminal: Terminal;
  private readonly fit = new FitAddon();
  private readonly disposed = new AbortController();
  private readonly observer = new ResizeObserver(() => this.sync());
  private readonly typing: Typing;
  private link?: Link;
  private retry?: number;
  private timeouts = 0;
  private status: Status = { is: "connecting" };
  private ended = false;
  private cursorRow?: number;

  constructor(
    private readonly host: HTMLElement,
    private readonly session: string,
    private readonly report: Reports,
  ) {
    const { fontFamily, fontSize, color, backgroundColor } = getComputedStyle(host);
    const theme = { ...PALETTE, foreground: color, cursor: color, background: backgroundColor };
    const terminal = new Terminal({ theme, fontFamily, fontSize: parseFloat(fontSize), allowProposedApi: true, scrollback: 5000, reflowCursorLine: true });
    this.terminal = terminal;
    terminal.loadAddon(this.fit);
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = "11";
    terminal.open(host);
    this.typing = new Typing((input) => this.link?.send(input), report.dropped);
    terminal.onWriteParsed(() => this.panToCursor());
    terminal.onWriteParsed(() => host.classList.toggle("cursor-high", terminal.buffer.active.cursorY < this.rowsUnderNotes()));
    terminal.onData((text) => this.typing.type(new TextEncoder().encode(text)));
    terminal.onBinary((text) => this.typing.type(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));

    const { signal } = this.disposed;
    document.addEventListener("visibilitychange", () => this.sync(), { signal });
    host.addEventListener("click", () => this.takeSize(), { signal });
    host.addEventListener("mousedown", (event) => this.keepClickFromProgram(event), { signal, capture: true });
    this.scrollByTouch(signal);
    this.observer.observe(host);
  }

  /** Connects afresh, as when another program has taken the session's place. */
  reconnect() {
    this.ended = false;
    this.typing.reset();
    this.disconnect();
    this.sync();
  }

  /** Has the program draw for this window. Empty input tells the holder that the user is here. */
  takeSize() {
    if (this.status.is === "live") this.link?.send(new Uint8Array());
  }

  dispose() {
    this.disposed.abort();
    this.observer.disconnect();
    this.disconnect();
    this.terminal.dispose();
  }

  /** The click that takes the size must not also choose from a menu. */
  private keepClickFromProgram(event: MouseEvent) {
    if (!this.host.classList.contains("foreign") || this.terminal.modes.mouseTrackingMode === "none") return;
    event.stopPropagation();
    event.preventDefault();
    this.terminal.focus();
  }

  /** xterm.js scrolls only by the wheel. A full-screen program scrolls itself, so it gets wheel events. */
  private scrollByTouch(signal: AbortSignal) {
    let from = 0;
    this.host.addEventListener("pointerdown", (event) => (from = event.clientY), { signal });
    const drag = ({ pointerType, clientX, clientY, target }: PointerEvent) => {
      const height = this.host.clientHeight / this.terminal.rows;
      const lines = Math.trunc((from - clientY) / height);
      if (pointerType !== "touch" || lines === 0) return;
      from -= lines * height;
      if (this.terminal.buffer.active.type === "normal") this.terminal.scrollLines(lines);
      else target?.dispatchEvent(new WheelEvent("wheel", { deltaY: lines, deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY, bubbles: true }));
    };
    this.host.addEventListener("pointermove", drag, { signal });
  }

  /** Connecting counts as looking at the agent, and sets its size, so a terminal that is out of sight lets go. */
  private sync() {
    if (document.hidden || !this.host.clientWidth || !this.host.clientHeight) return this.disconnect();
    const size = this.fit.proposeDimensions() ?? { cols: this.terminal.cols, rows: this.terminal.rows };
    if (!this.link?.tellsSize) this.drawAt(size, true);
    if (this.link) this.link.resize(size);
    else if (!this.ended) this.connect(size);
  }

  private drawAt({ cols, rows }: Size, own: boolean) {
    this.terminal.resize(cols, rows);
    this.host.classList.toggle("foreign", !own);
    this.host.scrollTo(0, 0);
    this.cursorRow = undefined;
    this.report.foreign(!own);
  }

  /** Keeps the cursor of a taller screen in sight. While it stays on its row, the user may pan elsewhere. */
  private panToCursor() {
    const row = this.terminal.buffer.active.cursorY;
    if (row === this.cursorRow || !this.host.classList.contains("foreign")) return;
    this.cursorRow = row;
    const rowHeight = this.host.scrollHeight / this.terminal.rows;
    this.host.scrollTop = (row + 1 + ROWS_BELOW_CURSOR) * rowHeight - this.host.clientHeight;
  }

  /** How many rows at the top the view's notes may cover. */
  private rowsUnderNotes(): number {
    return Math.min(ROWS_UNDER_NOTES, this.terminal.rows / 2);
  }

  private connect(size: Size) {
    clearTimeout(this.retry);
    this.link = new Link(this.session, size, this.timeouts, {
      draw: (output, drawn) => this.terminal.write(output, drawn),
      sized: (size, own) => this.terminal.write("", () => this.drawAt(size, own)),
      flowing: () => {
        this.timeouts = 0;
        this.typing.flow();
        this.setStatus({ is: "live" });
      },
      stalled: () => this.halt(),
      lost: (droppedKeys) => {
        if (this.link?.timedOut) this.timeouts++;
        this.halt(droppedKeys);
        this.disconnect();
        this.retry = setTimeout(() => this.sync(), RETRY_MS);
      },
      ended: (why) => {
        this.ended = true;
        this.disconnect();
        this.typing.reset();
        this.setStatus({ is: "ended", why });
      },
    });
  }

  private halt(droppedKeys = false) {
    this.typing.halt(droppedKeys);
    this.setStatus({ is: "lost" });
  }

  private setStatus(status: Status) {
    const repeats = status.is === this.status.is && status.is !== "ended";
    if (repeats) return;
    this.status = status;
    this.report.status(status);
  }

  private disconnect() {
    clearTimeout(this.retry);
    this.link?.close();
    this.link = undefined;
    this.typing.rest();
    if (this.status.is === "live") this.setStatus({ is: "connecting" });
  }
}
