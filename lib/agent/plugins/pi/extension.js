// The extension that fl gives pi for one launch. It runs fl's hook, with payloads of the shape that several agents share.
// Pi reports its state by itself. These add which conversation is open, and that a message was taken.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";

const script = fileURLToPath(new URL("hook.sh", import.meta.url));
const timeoutMs = 3000;

// tell never fails, since pi must go on without fl.
function tell(event, { sessionManager }) {
  const payload = {
    hook_event_name: event,
    session_id: sessionManager.getSessionId(),
    transcript_path: sessionManager.getSessionFile(),
  };
  return new Promise((resolve) => {
    const hook = execFile("/bin/sh", [script], { timeout: timeoutMs }, () => resolve());
    hook.stdin.on("error", () => {});
    hook.stdin.end(JSON.stringify(payload));
  });
}

export default function (pi) {
  pi.on("session_start", (_, context) => tell("SessionStart", context));
  pi.on("input", (_, context) => tell("UserPromptSubmit", context));
  pi.on("tool_execution_end", (_, context) => tell("PostToolUse", context));
  pi.on("agent_end", (_, context) => tell("Stop", context));
}
