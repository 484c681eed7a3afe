// Where the user is: #/task/ID/TAB, #/repo/PATH, #/history/PATTERN, #/usage, or home.
import { computed, signal } from "@preact/signals";
import { repos, tasks } from "./live";

const hash = signal(location.hash);
addEventListener("hashchange", () => (hash.value = location.hash));

/** Calls back when the user goes back or forward, until the returned function is called. */
export function onTraversal(traversed: () => void): () => void {
  // A new address fires popstate too, but only an entry that was visited before has the mark.
  const mark = () => history.replaceState("visited", "");
  const onPopState = (event: PopStateEvent) => (event.state ? traversed() : mark());
  mark();
  addEventListener("popstate", onPopState);
  return () => removeEventListener("popstate", onPopState);
}

export const route = computed(() => {
  try {
    const [, page = "", id = "", tab = ""] = hash.value.split("/").map(decodeURIComponent);
    return { page, id, tab };
  } catch {
    return { page: "", id: "", tab: "" }; // a mistyped address
  }
});

export const currentTask = computed(() => (route.value.page === "task" ? tasks.value?.find((task) => task.id === route.value.id) : undefined));

export const currentRepo = computed(() => {
  const path = route.value.page === "repo" ? route.value.id : currentTask.value?.repo;
  return repos.value.find((repo) => repo.path === path);
});

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts: string[]) {
  location.hash = hash.value = href(...parts);
}
