// Hostile text stays text, a huge diff is cut, comments survive, and failed landings offer a way on.
import assert from "node:assert/strict";
import { LAPTOP, play, sh, status, until } from "./kit.mjs";

await play(LAPTOP, async ({ page, dialog, button, row, see, tab, submit, logIn, choose }) => {
  const inert = async () => assert.equal(await page.locator("main, .fleet").locator("img, script, b, [onclick]").count(), 0);
  await logIn();

  sh("fl spawn --branch asking --cmd 'fl notify --state waiting \"<b>may I</b>\"; exec cat' '<script>alert(1)</script>'");
  await see("<b>may I</b>", ".fleet");
  await see("<img src=x onerror=alert(1)>", ".fleet");
  await page.keyboard.press("w");
  await see("<script>alert(1)</script>", ".head");
  await inert();

  await row("hostile").click();
  await tab("Plan");
  await see("The plan", ".markdown h1");
  await see("<script>alert(1)</script>", ".markdown");
  await see('<b onclick="alert(1)">bold</b> & strong', ".markdown li");
  const links = await page.locator(".markdown a").evaluateAll((all) => all.map((link) => `${link.href} ${link.rel}`));
  assert.deepEqual(links, ["https://example.com/ noopener noreferrer", "https://example.com/pixel.png noopener noreferrer"]);
  await inert();

  await tab("Diff");
  await see("<script>alert(1)</script>", ".line.added");
  assert.deepEqual(await page.locator(".file strong").allTextContents(), ['<img src=x> "é".html', "blob", "code.py", "f g"]);
  await see("binary", "[aria-label=blob]");
  await see("renamed from f", ".file");
  await see("<U+202E>", "[data-token=string]");
  await see("return", "[data-token=keyword]");
  await inert();

  // A comment outlasts a failed send, a change to its line, and a reload.
  const comment = page.getByLabel("Comment on code.py:2");
  await button("Comment on line 1", page.getByRole("region", { name: "code.py" })).focus();
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await page.keyboard.type("Why this?");
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Comment on line 2");
  await page.keyboard.press("Control+Enter");
  await button("Resume the agent").waitFor();
  sh("echo pass >$W/hostile/code.py");
  await button("Refresh").click();
  await see("not in the diff now");
  await page.reload();
  assert.equal(await comment.inputValue(), "Why this?");

  sh("echo later >$W/hostile/later.txt");
  await button("What’s new").click();
  await see("1 file since the version you saw before");
  assert.deepEqual(await page.locator(".file[aria-label] strong").allTextContents(), ["later.txt"]);

  sh("git config fl.editor 'echo editing; cat; :'");
  await page.keyboard.press("e");
  await see("editing", ".xterm-rows");

  await row("huge").click();
  await see("huge", ".head h1");
  await tab("Diff");
  await see("1 file +400000 −0", ".diff");
  await button("This file is cut short. Load all of it").waitFor();
  assert.equal(await page.locator(".line").count(), 500);
  await page.getByRole("button", { name: "Show more" }).click();
  await until(async () => (await page.locator(".line").count()) === 1000);
  await button("This file is cut short. Load all of it").click();
  await button("Show more (399,000 lines left)").waitFor();

  // The confirmation stays with its task when the page moves on.
  await page.keyboard.press("X");
  await button("Remove", dialog).click();
  await button("Remove huge anyway").waitFor();
  await page.evaluate((id) => (location.hash = `#/task/${id}`), status("left").id);
  await see("left", ".head h1");
  await submit("Remove huge anyway");
  await row("huge").waitFor({ state: "detached" });

  await see("conflicts with right", ".head");
  await tab("Details");
  await see(/(left|right) and (left|right) conflict in f/);
  sh("git config fl.check 'echo the tests are red; false'");
  await button("Check").click();
  await see("the tests are red", ".toast");
  await page.keyboard.press("Escape");
  sh("git config fl.check true");
  await button("Check").click();
  await see("check passed", ".head");
  await button("Merge").click();
  await submit("Merge into main");

  await row("right").click();
  await see("right", ".head h1");
  await button("Merge").click();
  await button("Merge into main").click();
  await button("Hand it back to the agent, then merge", dialog).waitFor();
  await page.keyboard.press("Escape");
  await choose("right", "Archive");
  await row("right").waitFor({ state: "detached" });
  await button("Show 1 archived").click();
  await row("right").waitFor();

  await page.keyboard.press("u");
  await dialog.getByRole("radio", { name: "Merge of" }).first().check();
  await submit("Undo");
  assert.equal(sh("head -1 f"), "1");

  // A queued task says what it waits for, and can be started sooner. Its fork has its work.
  sh("fl spawn --branch later --after asking --cmd 'echo started | tee -a mark; exec cat'");
  await see(status("later").message, ".fleet .gist");
  await row("later").click();
  await button("Start now").click();
  await see("started", ".xterm-rows");
  await choose("later", "Fork");
  await submit("Fork");
  await see("later-fork", ".head h1");
  await until(() => sh("cat $W/later-fork/mark") === "started\nstarted");

  // Logging out leaves no unsent text in the browser, unless asked to.
  const stored = () => page.evaluate(() => JSON.stringify(localStorage));
  await choose("fl", "Log out");
  await dialog.getByLabel("Keep them").check();
  await submit("Log out");
  assert.match(await stored(), /Why this/);
  await logIn();
  await choose("fl", "Log out");
  await submit("Log out");
  await until(async () => (await stored()) === "{}");
});
