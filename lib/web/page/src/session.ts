// Whether this browser has a login.
import { signal } from "@preact/signals";

/** Undefined until the server has said. */
export const loggedIn = signal<boolean>();
