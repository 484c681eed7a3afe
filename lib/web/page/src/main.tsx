// The page: the login form, or the fleet beside whatever is open.
import "@xterm/xterm/css/xterm.css";
import "./style/base.css";
import "./style/layout.css";
import "./style/code.css";
import { render } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { get, loggedIn } from "./api";
import { closeDialog, Dialogs } from "./dialog";
import { Fleet } from "./fleet";
import { History } from "./history";
import { Jobs } from "./jobs";
import { listenForKeys } from "./keys";
import { follow, link, tasks } from "./live";
import { Login } from "./login";
import { announce } from "./notices";
import { Home, RepoView } from "./overview";
import { Empty } from "./parts";
import { currentRepo, currentTask, href, route } from "./route";
import { followSteps } from "./steps";
import { TaskView } from "./task";
import { Toasts } from "./toasts";
import { reportUnanswered } from "./unanswered";
import { Usage } from "./usage";

function Main() {
  if (currentTask.value) return <TaskView key={currentTask.value.id} task={currentTask.value} />;
  if (currentRepo.value) return <RepoView key={currentRepo.value.path} repo={currentRepo.value} />;
  if (!tasks.value) return null;
  if (!route.value.page) return <Home />;
  if (route.value.page === "history") return <History />;
  if (route.value.page === "usage") return <Usage />;
  return (
    <Empty>
      That is not in the fleet.
      <a class="link" href={href()}>
        Back to the fleet
      </a>
    </Empty>
  );
}

function Connection() {
  if (link.value === "live" || link.value === "connecting") return null;
  return (
    <p class="banner warn connection" role="status">
      {link.value === "polling" ? "Live updates are down. Polling meanwhile." : "The server cannot be reached. Trying again…"}
    </p>
  );
}

function Workspace() {
  useLayoutEffect(follow, []);
  useLayoutEffect(followSteps, []);
  useLayoutEffect(listenForKeys, []);
  useLayoutEffect(() => closeDialog, []);
  return (
    <div class={route.value.page ? "app opened" : "app"}>
      <Connection />
      <Fleet />
      <main>
        <Main />
      </main>
      <Jobs />
      <Toasts />
      <Dialogs />
    </div>
  );
}

function App() {
  if (loggedIn.value === undefined) return null;
  return loggedIn.value ? <Workspace /> : <Login />;
}

// Safari lays its keyboard over the page rather than shrinking it, which would hide the line being typed.
visualViewport?.addEventListener("resize", function () {
  document.body.style.height = `${Math.round(this.height * this.scale)}px`;
  if (this.scale === 1) scrollTo(0, 0);
});

get<{ authenticated: boolean }>("auth/status").then(
  ({ authenticated }) => (loggedIn.value = authenticated),
  () => (loggedIn.value = false),
);
announce();
reportUnanswered();
render(<App />, document.body);
