// Which of a terminal's keys are sent. A key goes now or never: later it would answer a screen that has moved on.
import { STALL_MS } from "./link";

/** Once a key has been dropped, so are the next, until the user pauses this long. Half a message must not get its Enter. */
const PAUSE_MS = 1000;
/** What follows the escape in input that nobody typed: a change of focus, a report of the mouse, or the answer to a query. */
const REPORT = /^(\[[IO]$|[\]P_]|\[[?><M]|\[[\d;$]*[Rnty]$)/;

type Bytes = Uint8Array<ArrayBuffer>;

function isReport(input: Bytes): boolean {
  const text = new TextDecoder().decode(input);
  return text.startsWith("\x1b") && REPORT.test(text.slice(1));
}

export class Typing {
  private flowing = false;
  /** Input from before the first connection, which waits no longer than a key may spend on its way. */
  private early?: { input: Bytes; at: number }[] = [];
  private lastKeyAt = -Infinity;
  private lastFlowAt = -Infinity;
  private dropping = false;

  constructor(
    private readonly send: (input: Bytes) => void,
    private readonly report: (dropped: boolean) => void,
  ) {}

  type(input: Bytes) {
    const now = performance.now();
    if (this.early) {
      this.early.push({ input, at: now });
      return;
    }
    if (isReport(input)) {
      if (this.flowing) this.send(input);
      return;
    }
    const continuesDropped = this.dropping && now - this.lastKeyAt < PAUSE_MS;
    this.lastKeyAt = now;
    this.setDropping(!this.flowing || continuesDropped);
    if (!this.dropping) this.send(input);
  }

  /** The link has shown that it keeps up. */
  flow() {
    this.flowing = true;
    this.lastFlowAt = performance.now();
    const oldest = this.early?.[0];
    if (oldest && this.lastFlowAt - oldest.at > STALL_MS) this.dropEarly();
    const early = this.early;
    this.early = undefined;
    early?.forEach(({ input }) => this.type(input));
  }

  /** The link has stalled or closed, perhaps with keys on their way. */
  halt(droppedKeys = false) {
    this.flowing = false;
    this.dropEarly();
    if (droppedKeys || this.lastKeyAt > this.lastFlowAt) this.setDropping(true);
  }

  /** The link has been closed on purpose. */
  rest() {
    this.flowing = false;
  }

  /** Another program has the terminal, or none, so what became of earlier keys no longer matters. */
  reset() {
    this.early &&= [];
    this.lastKeyAt = -Infinity;
    this.setDropping(false);
  }

  private dropEarly() {
    const lastKey = this.early?.filter(({ input }) => !isReport(input)).at(-1);
    this.early = undefined;
    if (!lastKey) return;
    this.lastKeyAt = lastKey.at;
    this.setDropping(true);
  }

  private setDropping(dropping: boolean) {
    if (dropping !== this.dropping) this.report(dropping);
    this.dropping = dropping;
  }
}
