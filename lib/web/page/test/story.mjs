// Log in, spawn, type into the real agent, restart the server, review, merge and undo: mostly by keyboard.
import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { LAPTOP, play, sh, status, until } from "./kit.mjs";

const dist = new URL("../dist/", import.meta.url);
const size = readdirSync(dist).reduce((sum, name) => sum + gzipSync(readFileSync(new URL(name, dist))).length, 0);
assert(size <= 300_000, `the page is ${size} bytes compressed`);

await play(LAPTOP, async ({ page, server, dialog, button, see, connected, submit, logIn, choose }) => {
  const { keyboard } = page;
  const answered = (text) => see(new RegExp(`[●⏺]\\s${text}`), ".xterm-rows");
  const atRest = () => until(() => ["done", "idle"].includes(status("notes").state));

  await logIn("wrong");
  await see("Invalid password", "[role=alert]");
  await logIn();
  await button("New task").waitFor();

  // A refused spawn keeps the prompt, and so does a reload.
  const prompt = "RUN echo 'x = 1' >notes.py ;; SAY Created it.";
  await keyboard.press("n");
  await dialog.getByRole("textbox", { name: "Prompt" }).fill(prompt);
  await dialog.getByLabel("Branch").fill("not..valid");
  await button("Start").click();
  await dialog.getByRole("alert").waitFor();
  await page.reload();
  await button("New task").click();
  assert.equal(await dialog.getByRole("textbox", { name: "Prompt" }).inputValue(), prompt);
  await dialog.getByLabel("Branch").fill("notes");
  sh(`mkdir -p ~/.config/fl && printf '[agents.claude]\\ncommand = ["claude", "--permission-mode=manual"]\\n' >~/.config/fl/config.toml`);
  await keyboard.press("Control+Enter");

  // Its permission prompt shows in the list and the title. The agent ignores a key that comes too soon.
  await see("allow Bash", ".fleet");
  await until(async () => (await page.title()).startsWith("(1) notes"));
  await see("Do you want to proceed", ".xterm-rows");
  await until(async () => status("notes").state !== "waiting" || (await keyboard.press("Enter")));
  await answered("Created it");
  await atRest();
  assert.equal(await page.title(), "notes · fl");

  await keyboard.type("SAY typed by hand");
  await see("SAY typed by hand", ".xterm-rows");
  await keyboard.press("Enter");
  await answered("typed by hand");
  await atRest();

  // The agent goes on while the server is away, and the terminal is repainted.
  await server.stop();
  await see("Reconnecting");
  sh("fl send notes 'SAY while away' && fl wait notes");
  await server.start();
  await answered("while away");
  await connected();
  await page.locator(".connection").waitFor({ state: "detached" });

  // The comments reach it as one message.
  await keyboard.press("Control+]");
  await keyboard.press("d");
  await see("x = 1", ".line.added");
  await button("Comment on line 1").click();
  await page.getByLabel("Comment on notes.py:1").fill("Name it better.");
  await page.getByLabel("Overall comment").fill("SAY Review received");
  await button("Send 1 comment").click();
  await see("Sent your review");
  assert.equal(await page.locator(".comment").count(), 0);
  await keyboard.press("a");
  await answered("Review received");
  await see(/notes\.py:1\s+>\sx = 1\s+Name it better/, ".xterm-rows");
  await atRest();

  await button("Approve").click();
  await see("approved", ".head");
  await keyboard.press("Control+]"); // the click left the keyboard with the terminal
  await keyboard.press("m");
  await dialog.locator("textarea:not([placeholder^=Working]):not([placeholder=''])").waitFor(); // it proposes a message
  await dialog.getByLabel("Commit message").fill("Add notes");
  await submit("Merge into main");
  await see("Merged notes into main");
  assert.equal(sh("git log -1 --format=%s"), "Add notes");
  assert(existsSync("notes.py"));

  await button("Undo the merge").click();
  await button("Resume").click();
  assert(!existsSync("notes.py"));
  await connected();
  await answered("Review received");

  await atRest();
  await button("Message").click();
  await dialog.getByRole("textbox").fill("SAY from the form");
  await submit("Send");
  await answered("from the form");
  await choose("notes", "Stop the agent");
  await submit("Stop");
  await button("Resume").waitFor();

  await choose("fl", "Log out");
  await page.getByLabel("Password").waitFor();
  assert.equal(await page.evaluate(async () => (await fetch("/api/fleet")).status), 401);
});
