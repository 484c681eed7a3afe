// An edit that keeps the line counts does not ride along with a merge or an approval of the diff on the screen.
import assert from "node:assert/strict";
import { LAPTOP, play, sh, status, until } from "./kit.mjs";

await play(LAPTOP, async ({ dialog, button, row, see, tab, logIn }) => {
  await logIn();
  await row("shop").click();
  await tab("Diff");
  await see("PRICE = 12", ".line.added");
  await see("id_rsa", ".banner");

  sh("echo 'PRICE = 00' >$W/shop/price");
  await button("Approve").click();
  await see("shop has changed since you saw it");
  assert.equal(status("shop").approved, false);
  await button("Merge").click();
  await button("Merge into main", dialog).click();
  await see("shop has changed since you saw it", "dialog");
  await button("Close", dialog).click();

  await button("Refresh").click();
  await see("PRICE = 00", ".line.added");
  await button("Merge").click();
  await button("Merge into main", dialog).click();
  await until(() => status("shop").removed);
  await see("Held back: id_rsa");
});
