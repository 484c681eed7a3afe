// Typing goes where the user looks, and when it strays it decides nothing. Forms and cards keep what the user chose.
import assert from "node:assert/strict";
import { LAPTOP, play, sh, status, until } from "./kit.mjs";

await play(LAPTOP, async ({ page, dialog, button, row, see, tab, connected, submit, logIn, choose }) => {
  const { keyboard } = page;
  const terminalFocused = () => page.locator(".xterm textarea:focus").waitFor({ state: "attached" });
  const closed = () => dialog.waitFor({ state: "detached" });
  const posts = [];
  const isChange = (request) => request.method() === "POST" && !request.postData()?.includes('"dry-run":true');
  page.on("request", (request) => isChange(request) && posts.push(request.url()));
  sh("fl spawn --branch shop --cmd 'echo 12 >price; exec cat >>$WORK/heard'");
  await logIn();
  await row("shop").click();
  await see("+1", ".head .counts");
  await connected();

  // Enter on the row of the open task, and a click on the open tab, lead back into its terminal.
  await keyboard.press("Control+]");
  await keyboard.press("Enter");
  await keyboard.type("Proceed\n");
  await until(() => sh("cat $WORK/heard") === "Proceed");
  await keyboard.press("Control+]");
  await tab("Agent");
  await terminalFocused();

  // Words typed outside it open a form at most.
  posts.length = 0;
  for (const words of ["Proceed now\n", "merge it\n", "X marks it\n", "stop it\n", "undo it\n", "All good\n"]) {
    await keyboard.press("Control+]");
    await keyboard.type(words[0]);
    await dialog.waitFor();
    await keyboard.type(words.slice(1));
    await keyboard.press("Escape");
    await closed();
  }
  assert.deepEqual(posts, []);

  await keyboard.press("P");
  await dialog.waitFor();
  await keyboard.press("Control+Enter");
  await button("Approved").waitFor();
  await choose("shop", "Revoke approval");
  await see(/^shop is no longer approved\.$/, ".toast");

  // A second tap on Approve does nothing, and the button does not take the keyboard.
  await tab("Agent");
  const place = await button("Approve").boundingBox();
  const tapApprove = () => page.mouse.click(place.x + place.width / 2, place.y + place.height / 2);
  await tapApprove();
  await terminalFocused();
  await button("Approved").waitFor();
  posts.length = 0;
  await tapApprove();
  assert.equal(status("shop").approved, true);
  assert.deepEqual(posts, []);

  // A shell that ends keeps the keys that were meant for it.
  await button("New shell").click();
  await see("shell", ".tabs [aria-current]");
  await connected();
  await keyboard.type("exit\n");
  await see("ended shell", ".tabs [aria-current]");
  await keyboard.type("cat notes\n");
  await button("Close ended shell").click();
  await connected();
  await keyboard.type("Thanks\n");
  await until(() => sh("cat $WORK/heard").includes("Thanks"));
  assert.equal(sh("cat $WORK/heard"), "Proceed\nThanks");

  // The second half of a double click does not confirm what the first has opened.
  await choose("shop", "Remove");
  posts.length = 0;
  await button("Remove", dialog).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await button("Cancel", dialog).click();
  assert.deepEqual(posts, []);

  // Back takes a dialog away.
  await tab("Details");
  await button("Merge").click();
  await dialog.waitFor();
  await page.goBack();
  await closed();

  // An agent that is started from its dialog gets the keyboard.
  await row("bare").click();
  await button("Start an agent").click();
  await see("shell", "dialog select");
  await submit("Start");
  await terminalFocused();

  // A prompt keeps the choices that were made for it.
  await choose("fl", "Add a repository");
  await dialog.getByLabel("URL").fill(`${process.env.WORK}/acme/hats.git`);
  await submit("Clone");
  await see("Cloned hats", ".toast");
  await button("New task").click();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("Sell hats");
  await dialog.getByLabel("Repository").selectOption({ label: "acme/hats" });
  await dialog.getByLabel("Agent", { exact: false }).first().selectOption("second");
  await dialog.getByLabel("Write a plan first").check();
  await page.reload();
  await button("New task").click();
  await see("second", "dialog select");
  assert.deepEqual(await dialog.locator("option:checked").allTextContents(), ["acme/hats", "second"]);
  assert(await dialog.getByLabel("Write a plan first").isChecked());
  await keyboard.press("Escape");

  // A dismissed card stays away.
  sh("git -C ~/src/acme/hats/repository config fl.setup false");
  await page.getByRole("link", { name: "acme/hats", exact: true }).click();
  for (const branch of ["caps", "berets"]) {
    await button("New worktree").click();
    await dialog.getByLabel("Branch").fill(branch);
    await submit("Create");
    await page.locator(".job", { hasText: branch }).locator("summary [aria-label=failed]").waitFor();
  }
  await button("Dismiss", page.locator(".job", { hasText: "caps" })).click();
  await page.reload();
  await see("berets", ".job");
  assert.equal(await page.locator(".job").count(), 1);
});
