// One modal dialog at a time. It keeps what it was opened with, whatever the fleet does behind it.
import { computed, signal, useSignal } from "@preact/signals";
import { Fragment, type ComponentChildren, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import "./style/dialog.css";
import { Failure } from "./api";
import { Icon, Problem, submitOnCtrlEnter } from "./parts";
import { onTraversal } from "./route";
import { Doubt, track } from "./toasts";

const shown = signal<{ key: number; view: VNode }>();
let count = 0;

export const dialogOpen = computed(() => shown.value !== undefined);

export function openDialog(view: VNode) {
  shown.value = { key: count++, view };
}

export function closeDialog() {
  document.querySelector("dialog")?.close(); // which gives the focus back
  shown.value = undefined;
}

export function Dialogs() {
  useLayoutEffect(() => onTraversal(closeDialog), []);
  return <Fragment key={shown.value?.key}>{shown.value?.view}</Fragment>;
}

/** Where a dialog's focus starts. A stray letter can open one, so that is never on what a space or Enter would confirm. */
function firstFocus(dialog: HTMLElement): HTMLElement | null {
  const entry = dialog.querySelector<HTMLElement>("textarea, input:not([type=checkbox], [type=radio]), .menu [data-step]");
  return entry ?? dialog.querySelector("form") ?? dialog.querySelector(".sheet");
}

/** Whether a click is the second of a double one, and so was aimed at what opened the dialog. */
function isRepeat(click: MouseEvent): boolean {
  return click.detail > 1;
}

export function Dialog({ title, children }: { title: string; children: ComponentChildren }) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    firstFocus(element)?.focus();
  }, []);

  function onMouseDown(event: MouseEvent) {
    if (event.target !== dialog.current) return;
    if (isRepeat(event)) event.preventDefault();
    else closeDialog();
  }

  return (
    <dialog ref={dialog} aria-labelledby="dialog-title" onCancel={closeDialog} onMouseDown={onMouseDown}>
      <div class="sheet" tabIndex={-1}>
        <header class="row">
          <h2 id="dialog-title" class="grow">
            {title}
          </h2>
          <button class="quiet" aria-label="Close" onClick={closeDialog}>
            <Icon of="close" />
          </button>
        </header>
        {children}
      </div>
    </dialog>
  );
}

interface FormProps {
  title: string;
  verb: string;
  danger?: boolean;
  submit: () => Promise<unknown>;
  children?: ComponentChildren;
}

/** A dialog that stays open until its request succeeds. If the user closes it sooner, a toast takes over. */
export function Form({ title, verb, danger, submit, children }: FormProps) {
  const pending = useSignal<Promise<unknown>>();
  const failure = useSignal<Failure>();
  const open = useRef(true);
  useLayoutEffect(
    () => () => {
      open.current = false;
      if (pending.value) track(title, pending.value);
    },
    [],
  );

  async function run(work: () => Promise<unknown>) {
    if (pending.value) return;
    failure.value = undefined;
    try {
      await (pending.value = work());
    } catch (error) {
      failure.value = Failure.from(error);
    }
    pending.value = undefined;
    if (open.current && !failure.value) closeDialog();
  }

  return (
    <Dialog title={title}>
      <form
        class="stack"
        tabIndex={-1}
        onKeyDown={submitOnCtrlEnter}
        onSubmit={(event) => {
          event.preventDefault();
          void run(submit);
        }}
      >
        {children}
        {pending.value && <Doubt />}
        {failure.value && <Problem failure={failure.value} take={(offer) => void run(offer.run)} />}
        <footer class="row wrap">
          <button type="button" onClick={closeDialog}>
            {pending.value ? "Continue in the background" : "Cancel"}
          </button>
          <button
            type="submit"
            class={danger ? "danger" : "primary"}
            aria-disabled={!!pending.value}
            onClick={(event) => isRepeat(event) && event.preventDefault()}
          >
            {pending.value && <span class="spinner" />}
            {verb}
            <kbd aria-hidden="true">Ctrl Enter</kbd>
          </button>
        </footer>
      </form>
    </Dialog>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span>
        {label} {hint && <span class="dim">{hint}</span>}
      </span>
      {children}
    </label>
  );
}

export function Tick({ on, children }: { on: { value: boolean }; children: ComponentChildren }) {
  return (
    <label class="row tick">
      <input type="checkbox" checked={on.value} onChange={(event) => (on.value = event.currentTarget.checked)} />
      {children}
    </label>
  );
}
