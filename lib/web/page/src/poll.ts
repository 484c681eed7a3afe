// Asks the server again and again, for what a view needs sooner than the fleet's stream would tell.
import { useEffect } from "preact/hooks";

const RETRY_MS = 2000;
const PATIENCE_MS = 60_000; // a dead connection never answers

/** Calls step, which returns the pause before the next call, while the page is in view. It starts over when the inputs change. */
export function usePoll(step: (signal: AbortSignal) => Promise<number>, inputs: unknown[]) {
  useEffect(() => {
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    async function poll() {
      const signal = AbortSignal.any([stop.signal, AbortSignal.timeout(PATIENCE_MS)]);
      const pause = document.hidden ? RETRY_MS : await step(signal).catch(() => RETRY_MS);
      if (!stop.signal.aborted) timer = setTimeout(() => void poll(), pause);
    }
    void poll();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, inputs);
}
