// Where typing goes.
import { useEffect } from "preact/hooks";

/** Gives the keyboard to the terminal on show. Not on a phone, where the keyboard would cover half of the screen. */
export function focusTerminal() {
  if (matchMedia("(pointer: coarse)").matches) return;
  document.querySelector<HTMLElement>(".xterm textarea")?.focus();
}

/** Focuses a terminal when its program starts, but never away from a box that is being typed into. */
export function useTerminalFocus(running: boolean) {
  useEffect(() => {
    if (running && !document.activeElement?.matches("input, textarea")) focusTerminal();
  }, [running]);
}
