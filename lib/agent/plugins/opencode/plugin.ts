// fl's plugin for opencode. It opens the task's conversation, and tells fl what happens in it.
// It is a plugin of the terminal view, since only that knows which conversation is shown, and whether a menu is up.

import { createEffect, createRoot } from "solid-js";

import type { Api, Message, Part, Session } from "./api.ts";
import { Holder, type Report } from "./holder.ts";
import { Transcripts } from "./transcript.ts";
import { Turns } from "./turns.ts";

/** See opencodeOptions. */
interface Options {
  hook: string;
  transcripts: string;
  session?: string;
  latest?: boolean;
}

/** Returns the conversation to resume. Its tools run where it began, so one from another directory is never opened. */
async function findSession(api: Api, options: Options): Promise<Session | undefined> {
  const directory = process.cwd();
  if (options.session) {
    const { data: session } = await api.client.session.get({ sessionID: options.session });
    return session?.directory === directory ? session : undefined;
  }
  if (!options.latest) return undefined;
  const { data: sessions = [] } = await api.client.session.list({ directory, roots: true });
  const own = sessions.filter((session) => session.directory === directory);
  return own.sort((a, b) => b.time.updated - a.time.updated)[0];
}

class Follower {
  private readonly holder: Holder;
  private readonly transcripts: Transcripts;
  private readonly turns: Turns;
  private readonly began = Date.now();
  private readonly prompts = new Set<string>(); // ids of the user's messages since then
  private conversation = "";

  constructor(
    private readonly api: Api,
    options: Options,
  ) {
    this.holder = new Holder(options.hook);
    this.transcripts = new Transcripts(options.transcripts);
    this.turns = new Turns(api, this.holder);
  }

  followEvents(): void {
    const { event } = this.api;
    event.on("session.status", ({ properties }) => this.turns.setStatus(properties.sessionID, properties.status));
    event.on("session.error", ({ properties: { sessionID, error } }) => {
      if (sessionID && error) this.turns.fail(sessionID, error);
    });
    event.on("session.updated", ({ properties: { info } }) => {
      if (!info.parentID) this.transcripts.addTitle(info);
    });
    event.on("session.deleted", ({ properties }) => this.transcripts.remove(properties.info.id));
    event.on("message.updated", ({ properties }) => this.takeMessage(properties.info));
    event.on("message.part.updated", ({ properties }) => this.takePart(properties.part));
    const requests = ["permission.asked", "permission.replied", "question.asked", "question.replied", "question.rejected"] as const;
    for (const type of requests) {
      event.on(type, () => this.turns.report());
    }
  }

  followView(): void {
    createRoot((dispose) => {
      this.api.lifecycle.onDispose(dispose);
      createEffect(() => this.holder.report(this.obstacle(), "view"));
      createEffect(() => {
        const session = this.shownSession();
        if (session && !session.parentID) this.open(session).catch(console.error);
      });
    });
  }

  /** Reports that opencode is ready once it is: it draws its input box after its plugins have started, and tells nobody. */
  async awaitInputBox(): Promise<void> {
    const { state, renderer, ui, lifecycle } = this.api;
    while (!state.ready || !renderer.currentFocusedEditor || ui.dialog.open) {
      if (lifecycle.signal.aborted) return;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
    this.turns.ready();
  }

  /** Makes a conversation that has a past the task's own. */
  async open(session: Session): Promise<void> {
    if (session.id === this.conversation) return;
    this.announce("SessionStart", session.id);
    await this.transcripts.rewrite(this.api, session);
  }

  private announce(event: string, sessionID: string): void {
    this.conversation = sessionID;
    this.holder.hook(event, { session_id: sessionID, transcript_path: this.transcripts.path(sessionID) });
  }

  private shownSession(): Session | undefined {
    const id = this.api.route.current.params?.sessionID;
    return id ? this.api.state.session.get(id) : undefined;
  }

  /** Returns what has taken the place of the input box. */
  private obstacle(): Report {
    if (this.api.ui.dialog.open) return { state: "blocked", message: "choose from a menu" };
    const inConversation = ["home", "session"].includes(this.api.route.current.name);
    if (!inConversation || this.shownSession()?.parentID) return { state: "blocked", message: "go back to the conversation" };
    return { state: "clear" };
  }

  private takeMessage(message: Message): void {
    const isNewPrompt = message.role === "user" && message.time.created >= this.began && !this.prompts.has(message.id);
    if (!isNewPrompt || this.turns.isSubagent(message.sessionID)) return;
    this.prompts.add(message.id);
    this.announce("UserPromptSubmit", message.sessionID);
  }

  private takePart(part: Part): void {
    if (part.type === "tool" && part.state.status === "completed") this.holder.hook("PostToolUse");
    if (this.turns.isSubagent(part.sessionID)) {
      this.transcripts.addSubagentPart(part, this.conversation);
    } else {
      this.transcripts.addPart(part, this.prompts.has(part.messageID));
    }
  }
}

async function start(api: Api, options: Options): Promise<void> {
  const follower = new Follower(api, options);
  follower.followEvents();
  const session = await findSession(api, options);
  if (session) {
    await follower.open(session);
    api.route.navigate("session", { sessionID: session.id });
  }
  follower.followView();
  follower.awaitInputBox().catch(console.error);
}

export default { id: "fl", tui: start };
