// An xterm.js terminal, tied to a session's socket for as long as it can be seen.
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { query } from "./api";

const RETRY_MS = 1000;
const MAX_BACKLOG = 4 << 20; // bytes not yet drawn, past which a repaint is quicker
const RESET = "\x1bc"; // in band, so that it comes after any output still queued

export type Status = { is: "connecting" | "live" | "lost" } | { is: "ended"; why?: string };

type Message =
  | { type: "init"; log: string; closed: boolean }
  | { type: "ready" }
  | { type: "exit"; code: number | null; error?: string | null }
  | { type: "error"; message: string };

const PALETTE = { red: "#f2666b", green: "#4cc38a", yellow: "#e0b341", blue: "#6c95f7", magenta: "#c481e3", cyan: "#3dbdcd", brightBlack: "#7a8394" };

export class Screen {
  readonly terminal: Terminal;
  private readonly fit = new FitAddon();
  private readonly disposed = new AbortController();
  private readonly observer = new ResizeObserver(() => this.sync());
  private socket?: WebSocket;
  private retry?: number;
  private ended = false;
  /** Keys typed before the first connection. Later ones are not held: they would answer a screen that has moved on. */
  private early?: Uint8Array<ArrayBuffer>[] = [];

  constructor(
    private readonly host: HTMLElement,
    private readonly session: string,
    private readonly report: (status: Status) => void,
  ) {
    const { fontFamily, fontSize, color, backgroundColor } = getComputedStyle(host);
    const theme = { ...PALETTE, foreground: color, cursor: color, background: backgroundColor };
    const terminal = new Terminal({ theme, fontFamily, fontSize: parseFloat(fontSize), allowProposedApi: true, scrollback: 5000 });
    this.terminal = terminal;
    terminal.loadAddon(this.fit);
    terminal.loadAddon(new Unicode11Addon());
    terminal.unicode.activeVersion = "11";
    terminal.open(host);
    terminal.onData((text) => this.send(new TextEncoder().encode(text)));
    terminal.onBinary((text) => this.send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));

    const { signal } = this.disposed;
    document.addEventListener("visibilitychange", () => this.sync(), { signal });
    this.scrollByTouch(signal);
    this.observer.observe(host);
  }

  /** Connects afresh, as when another program has taken the session's place. */
  reconnect() {
    this.ended = false;
    this.disconnect();
    this.sync();
  }

  dispose() {
    this.disposed.abort();
    this.observer.disconnect();
    this.disconnect();
    this.terminal.dispose();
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
    this.fit.fit();
    const { cols, rows } = this.terminal;
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify({ type: "resize", cols, rows }));
    else if (!this.socket && !this.ended) this.connect(cols, rows);
  }

  private connect(cols: number, rows: number) {
    clearTimeout(this.retry);
    const path = query("/api/terminal/socket", { sessionId: this.session, cols: `${cols}`, rows: `${rows}` });
    const socket = (this.socket = new WebSocket(location.origin.replace(/^http/, "ws") + path));
    let backlog = 0;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      if (cols !== this.terminal.cols || rows !== this.terminal.rows) this.sync();
    };
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === "string") return this.receive(JSON.parse(data) as Message);
      if ((backlog += data.byteLength) > MAX_BACKLOG) return this.lose();
      this.terminal.write(new Uint8Array(data), () => (backlog -= data.byteLength));
    };
    socket.onclose = () => this.lose();
  }

  private receive(message: Message) {
    if (message.type === "init") return this.terminal.write(RESET + message.log);
    const early = this.early;
    this.early = undefined;
    if (message.type === "ready") {
      early?.forEach((keys) => this.send(keys));
      return this.report({ is: "live" });
    }
    this.ended = true;
    this.disconnect();
    const why = message.type === "error" ? message.message : message.error || (message.code ? `It exited with code ${message.code}.` : undefined);
    this.report({ is: "ended", why });
  }

  private send(keys: Uint8Array<ArrayBuffer>) {
    if (this.early) this.early.push(keys);
    else if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(keys);
  }

  private lose() {
    this.early = undefined;
    this.disconnect();
    this.report({ is: "lost" });
    this.retry = setTimeout(() => this.sync(), RETRY_MS);
  }

  private disconnect() {
    clearTimeout(this.retry);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = undefined;
  }
}
