// What the plugin uses of the interface that opencode gives to plugins of its terminal view.

export interface Session {
  id: string;
  parentID?: string; // a subagent's has one
  directory: string;
  title: string;
  time: { updated: number };
}

export interface Failure {
  name: string;
  data?: { message?: string };
}

export interface Message {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  time: { created: number; completed?: number };
  finish?: string;
}

interface Tokens {
  input: number;
  output: number;
  reasoning: number;
  cache: { read: number; write: number };
}

export interface ToolPart {
  type: "tool";
  tool: string;
  state: { status: string; input: { command?: string; filePath?: string; url?: string; description?: string } };
}

export type Part = { id: string; sessionID: string; messageID: string } & (
  | { type: "text"; text: string; synthetic?: boolean; time?: { end?: number } }
  | { type: "step-finish"; tokens: Tokens; cost: number }
  | ToolPart
);

export interface Status {
  type: "idle" | "busy" | "retry";
  message?: string;
}

interface Events {
  "session.updated": { info: Session };
  "session.deleted": { info: Session };
  "session.status": { sessionID: string; status: Status };
  "session.error": { sessionID?: string; error?: Failure };
  "message.updated": { info: Message };
  "message.part.updated": { part: Part };
  "permission.asked": unknown;
  "permission.replied": unknown;
  "question.asked": unknown;
  "question.replied": unknown;
  "question.rejected": unknown;
}

type Reply<Data> = Promise<{ data?: Data }>;

export interface Api {
  event: { on<Type extends keyof Events>(type: Type, handle: (event: { properties: Events[Type] }) => void): void };
  route: {
    current: { name: string; params?: { sessionID?: string } };
    navigate(name: "session", params: { sessionID: string }): void;
  };
  state: {
    ready: boolean;
    session: {
      get(id: string): Session | undefined;
      messages(id: string): readonly Message[];
      permission(id: string): readonly { permission: string; patterns: string[] }[];
      question(id: string): readonly { questions: { question: string }[] }[];
    };
  };
  client: {
    session: {
      get(query: { sessionID: string }): Reply<Session>;
      list(query: { directory: string; roots: true }): Reply<Session[]>;
      messages(query: { sessionID: string }): Reply<{ info: Message; parts: Part[] }[]>;
    };
  };
  ui: { dialog: { open: boolean } };
  renderer: { currentFocusedEditor: object | null };
  lifecycle: { signal: AbortSignal; onDispose(dispose: () => void): void };
}
