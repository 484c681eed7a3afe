// The form that shows whenever the server wants a password.
import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { authenticate, Failure } from "./api";
import { Field } from "./dialog";
import { bind, Problem } from "./parts";

export function Login() {
  const [password, failure] = [useSignal(""), useSignal<Failure>()];
  const box = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    box.current?.focus();
    box.current?.select();
  }, [failure.value]);
  function submit(event: Event) {
    event.preventDefault();
    authenticate("login", { password: password.value }).catch((error: unknown) => (failure.value = Failure.from(error)));
  }
  return (
    <form class="login stack" onSubmit={submit}>
      <h1 class="brand row">
        <img src="/icon.svg" alt="fl" /> Fleet
      </h1>
      <Field label="Password">
        <input ref={box} type="password" autocomplete="current-password" required {...bind(password)} />
      </Field>
      {failure.value && <Problem failure={failure.value} />}
      <button class="primary">Log in</button>
    </form>
  );
}
