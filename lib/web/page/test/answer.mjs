// From a phone, with no terminal: answer the real agent, read its reply, and look back.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { PHONE, play, sh, status, until } from "./kit.mjs";

await play(PHONE, async ({ page, button, row, see, tab, logIn }) => {
  const back = () => page.getByLabel("Back to the fleet").tap();
  const fits = async () => assert(await page.locator(".scroll").evaluate((view) => view.scrollWidth <= innerWidth), "the view is too wide");
  const made = (file) => existsSync(`${status("files").path}/${file}`);
  const answers = [];
  page.on("request", (request) => request.url().endsWith("/fleet/answer") && answers.push(request.postDataJSON()));
  page.on("websocket", () => assert.fail("a terminal was opened"));
  await logIn();
  await until(() => status("files").question && status("asks").question);
  await page.locator(".task[href$=reply]").nth(1).waitFor();
  await row("files").tap();
  await see("touch first-$((1+1))", ".asked");
  await fits();

  // An answer that the network holds up is refused when it arrives.
  const first = status("files").question.id;
  await page.route("**/api/clock", (route) => route.fulfill({ json: { now: new Date(Date.now() - 60_000) } }), { times: 1 });
  await button("Yes").tap();
  await see("took too long", ".toast");
  assert.equal(status("files").question.id, first);
  await button("Dismiss").tap();

  // A press on the next question as it appears was meant for the one before.
  await page.evaluate(() => {
    const watch = new MutationObserver(() => {
      if (!document.querySelector(".asked")?.textContent.includes("touch second")) return;
      watch.disconnect();
      document.querySelector(".answer > button").click();
    });
    watch.observe(document.body, { childList: true, subtree: true });
  });
  await button("Yes").tap();
  await see("touch second", ".asked");
  await button("Yes").tap({ trial: true });
  assert(made("first-2") && !made("second"));
  const second = status("files").question.id;
  await button("Yes").tap();
  await see("zebra", ".markdown strong");
  assert(made("second"));
  assert.deepEqual(answers.map(({ expect }) => expect), [first, first, second]);

  // The next that waits is offered, and takes an answer in words.
  await page.locator("section", { hasText: "Next that waits" }).getByRole("link").tap();
  await page.getByLabel("Your answer").fill("A giraffe, please");
  await button("Send").tap();
  await until(() => status("asks").state === "done");
  assert.match(sh("fl peek asks"), /A giraffe, please/);
  await back();
  await see("Shall I go on?", ".gist");

  // What was merged is folded away, and its diff is what landed.
  assert.equal(await row("landed").count(), 0);
  await button("Show 2 merged").tap();
  assert.doesNotMatch(await row("landed").innerText(), /dormant/);
  await row("landed").tap();
  await tab("Diff");
  await see("shipped", ".line.added");
  await back();

  await see("claude 5h 83%", ".links");
  await page.getByRole("link", { name: "Usage" }).tap();
  await see(/files.*\dK.*\$\d/, ".figures tr");
  await fits();
  await back();
  await page.getByRole("link", { name: "History" }).tap();
  await see(/merge.*landed/, ".timeline li");
  await page.getByLabel("Search the conversations").fill("zebra");
  await button("Search").tap();
  await see("Matches", "h2");
  await see(/files.*zebra/, ".timeline li");
  await fits();
  await back();

  // A limit pauses one, and a crash ends the other.
  sh("fl send asks 'LIMIT 3000'");
  await see(/paused until .*\d:\d\d/, ".task");
  sh(`kill -9 $(ps -o ppid= -p ${status("files").pid})`);
  await see("files (", ".interrupted");
  await button("Resume all").tap();
  await page.locator(".interrupted").waitFor({ state: "detached" });
  await until(() => status("files").pid);
});
