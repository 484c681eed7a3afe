// The pull-request form, and errors that offer a button in place of a command line.
import assert from "node:assert/strict";
import { LAPTOP, play, sh, status } from "./kit.mjs";

const PULL = "http://github.localhost/o/r/pull/1";

await play(LAPTOP, async ({ page, dialog, button, row, see, submit, logIn, choose }) => {
  const pushed = () => sh("git -C $WORK/remote show shop:price");
  await logIn();
  await row("shop").click();
  await see("+1", ".head .counts");

  // Work that changes under the form is not pushed.
  await choose("shop", "Pull request");
  await see("opens a pull request on main", "dialog");
  sh("echo 13 >$W/shop/price");
  await button("Push", dialog).click();
  await see("shop has changed since you saw it", "dialog");
  assert.doesNotMatch(await dialog.innerText(), /fl diff/);
  await button("Read the diff", dialog).click();
  await see("13", ".line.added");

  // When gh fails, the push has still happened, and the form says so.
  sh("git remote set-url origin $WORK/remote");
  await choose("shop", "Pull request");
  await button("Push", dialog).click();
  await see("pushed shop to origin, but cannot open", "dialog");
  assert.equal(pushed(), "13");
  assert.equal(status("shop").pr, null);

  sh("git remote set-url origin http://github.localhost/o/r");
  await submit("Push");
  assert.equal(await page.locator(".toast").getByRole("link").getAttribute("href"), PULL);
  assert.equal(await page.getByRole("link", { name: "Open #1" }).getAttribute("href"), PULL);

  // Again, it updates the same pull request.
  sh("echo 14 >$W/shop/price");
  await page.reload();
  await see("14", ".line.added");
  await choose("shop", "Pull request");
  await see("updates #1", "dialog");
  await submit("Push");
  assert.equal(pushed(), "14");
  assert.equal(status("shop").pr.url, PULL);

  await choose("shop", "Hand CI and reviews to the agent");
  await see("has no failed check", ".toast");
});
