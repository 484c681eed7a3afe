// One connection to a terminal's socket, which knows from the server's heartbeat whether it is keeping up.
import { query } from "./api";

/** After this long without a beat, keys would come too late for the server to take. */
export const STALL_MS = 2500;
const DEAD_MS = 6000;
const MAX_DEAD_MS = 60_000;
const MAX_BACKLOG = 4 << 20; // bytes not yet drawn, past which a repaint is quicker
const CLOSED_FOR_LATE_INPUT = 4408;
const RESET = "\x1bc"; // in band, so that it comes after any output still queued

export interface Size {
  cols: number;
  rows: number;
}

type Message =
  | { type: "init"; log: string; closed: boolean }
  | { type: "ready" }
  | { type: "beat"; at: number; late: boolean }
  | ({ type: "size"; own: boolean } & Size)
  | { type: "exit"; code: number | null; error?: string | null }
  | { type: "error"; message: string };

export interface Listener {
  /** Draws output, and calls back once it and all before it have been drawn. */
  draw(output: string | Uint8Array, drawn?: () => void): void;
  /** The output from here on is for that size. */
  sized(size: Size, own: boolean): void;
  flowing(): void;
  stalled(): void;
  /** The connection has closed, and another should take its place. */
  lost(droppedKeys: boolean): void;
  ended(why?: string): void;
}

export class Link {
  /** Whether the holder tells the size. One that an older fl started does not. */
  tellsSize = false;
  /** Whether it was given up before its repaint had come. */
  timedOut = false;
  private readonly socket: WebSocket;
  private timers: number[] = [];
  private backlog = 0;
  private ready = false;

  /** Each earlier attempt that timed out doubles the wait, since on a slow network a long repaint looks like silence. */
  constructor(
    session: string,
    private size: Size,
    private readonly timeouts: number,
    private readonly listener: Listener,
  ) {
    const path = query("/api/terminal/socket", { sessionId: session, cols: `${size.cols}`, rows: `${size.rows}`, heartbeat: "1", sizes: "1" });
    this.socket = new WebSocket(location.origin.replace(/^http/, "ws") + path);
    this.socket.binaryType = "arraybuffer";
    this.socket.onopen = () => this.resize(this.size);
    this.socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === "string") this.receive(JSON.parse(data) as Message);
      else this.drawOutput(new Uint8Array(data));
    };
    this.socket.onclose = ({ code }) => this.lose(code === CLOSED_FOR_LATE_INPUT);
    this.expectBeat();
  }

  send(data: string | Uint8Array<ArrayBuffer>) {
    if (this.socket.readyState === WebSocket.OPEN) this.socket.send(data);
  }

  resize(size: Size) {
    this.size = size;
    this.send(JSON.stringify({ type: "resize", ...size }));
  }

  close() {
    this.timers.forEach(clearTimeout);
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
  }

  private drawOutput(output: Uint8Array) {
    this.backlog += output.length;
    if (this.backlog > MAX_BACKLOG) this.lose();
    else this.listener.draw(output, () => (this.backlog -= output.length));
  }

  private receive(message: Message) {
    switch (message.type) {
      case "size":
        this.tellsSize = true;
        return this.listener.sized({ cols: message.cols, rows: message.rows }, message.own);
      case "init":
        return this.listener.draw(RESET + message.log);
      case "ready":
        this.ready = true;
        this.expectBeat();
        return this.listener.flowing();
      case "beat":
        return this.answerBeat(message.at, message.late);
      case "error":
        return this.listener.ended(message.message);
      case "exit":
        return this.listener.ended(message.error || (message.code ? `It exited with code ${message.code}.` : undefined));
    }
  }

  /** A beat is late when the server has not heard back in time, as when only the way there has stalled. */
  private answerBeat(at: number, late: boolean) {
    this.listener.draw("", () => this.send(JSON.stringify({ type: "seen", at })));
    if (!this.ready) return;
    if (late) return this.listener.stalled();
    this.expectBeat();
    this.listener.flowing();
  }

  private expectBeat() {
    const patience = this.ready ? DEAD_MS : Math.min(DEAD_MS * 2 ** this.timeouts, MAX_DEAD_MS);
    const giveUp = () => {
      this.timedOut = !this.ready;
      this.lose();
    };
    this.timers.forEach(clearTimeout);
    this.timers = [setTimeout(() => this.listener.stalled(), STALL_MS), setTimeout(giveUp, patience)];
  }

  private lose(droppedKeys = false) {
    this.close();
    this.listener.lost(droppedKeys);
  }
}
