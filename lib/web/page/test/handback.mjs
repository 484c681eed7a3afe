// A plan, a comment, a failed check and its hand-back, all from the page and with the real Claude Code.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { LAPTOP, play, sh, status, until } from "./kit.mjs";

await play(LAPTOP, async ({ page, dialog, button, see, tab, submit, logIn }) => {
  const log = page.getByRole("region", { name: "Log of the check" });
  const finished = (content) => until(() => sh("cat $W/notes/notes.py || :") === content && ["done", "idle"].includes(status("notes").state));
  await logIn();

  // The mock model answers with what follows SAY. So that is the plan, and the agent carries it out.
  await button("New task").click();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("SAY RUN echo x=1 >notes.py");
  await dialog.getByLabel("Branch").fill("notes");
  await dialog.getByLabel("Write a plan first").check();
  await submit("Start");
  await see("notes", ".head h1");
  await finished("x=1");
  await tab("Plan");
  await see("RUN echo x=1 >notes.py", ".markdown");

  // The agent acts on a comment. The plan is no part of its work.
  await tab("Diff");
  await button("Comment on line 1").click();
  assert.deepEqual(await page.locator(".file strong").allTextContents(), ["notes.py"]);
  await page.getByLabel("Comment on notes.py:1").fill("RUN echo count=1 >notes.py");
  await button("Send 1 comment").click();
  await finished("count=1");
  await see("Changed since this was loaded");
  await button("What’s new").click();
  await see("x=1", ".line.deleted");
  await see("count=1", ".line.added");

  // The log shows while the check runs, and after a reload. The check waits for the file "go".
  await button("Check").click();
  await see("still thinking", ".log");
  await page.reload();
  await see("still thinking", ".log");
  await see("running", ".check-head");
  sh("touch ~/go");
  await see("failed", ".check-head");

  // All of a failed check's log stays, as plain text, even through a run that is cut short.
  sh("rm ~/go");
  sh("fl check notes >/dev/null 2>&1 & echo $! >~/rerun");
  await see("running", ".check-head");
  sh("kill $(cat ~/rerun)");
  await see("failed", ".check-head");
  sh("touch ~/go");
  await page.reload();
  await see("RUN touch fixed", ".log");
  const numbers = Array.from({ length: 300 }, (_, i) => i + 1).join("\n");
  assert.equal(await log.textContent(), `<b>first</b> é\n${numbers}\nstill thinking... no\nRUN touch fixed\n`);
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByRole("link", { name: "Download" }).click()]);
  assert.equal(readFileSync(await download.path(), "utf8"), readFileSync(status("notes").check_log, "utf8"));

  // The log's last line tells the mock model how to mend it.
  await button("Merge").click();
  await button("Merge into main", dialog).click();
  await see(/^the check failed for notes.*\(exit status 1\)$/, ".gist"); // the list quotes none of the log
  await submit("Hand it back to the agent, then merge");
  await see("Merged notes into main");
  assert.equal(sh("git show main:notes.py main:fixed"), "count=1");
});
