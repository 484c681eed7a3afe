// The extension that fl gives pi for one launch. It runs fl's hook, with payloads of the shape that several agents share.
// Pi reports its state by itself. These add which conversation is open, and that a message was taken.
import { spawnSync } from "node:child_process";

interface Context {
  sessionManager: { getSessionId(): string; getSessionFile(): string | undefined };
}

interface Pi {
  on(event: string, handler: (event: unknown, context: Context) => void): void;
}

const script = decodeURIComponent(new URL("hook.sh", import.meta.url).pathname);
const timeoutMs = 3000;

const hooks = {
  session_start: "SessionStart",
  input: "UserPromptSubmit",
  tool_execution_end: "PostToolUse",
  agent_end: "Stop",
};

// tell ignores a failure, since pi must go on without fl.
function tell(hook: string, { sessionManager }: Context): void {
  const payload = {
    hook_event_name: hook,
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
  };
  spawnSync("/bin/sh", [script], { input: JSON.stringify(payload), timeout: timeoutMs });
}

export default function (pi: Pi): void {
  for (const [event, hook] of Object.entries(hooks)) {
    pi.on(event, (_, context) => {
      tell(hook, context);
    });
  }
}
