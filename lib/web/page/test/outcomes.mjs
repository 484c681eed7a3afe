// A change whose reply is lost is made once, and shown as it went. An undo reverses only the step that was chosen.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { LAPTOP, play, sh, until } from "./kit.mjs";

const taskCount = () => JSON.parse(sh("fl ls --all --json")).length;

await play({ ...LAPTOP, proxied: true }, async ({ page, network, dialog, button, row, see, submit, choose, logIn }) => {
  const choice = (name) => dialog.getByRole("radio", { name });
  async function openUndo() {
    await choose("fl", "Undo a merge, sync or removal");
    await dialog.getByRole("radio").first().waitFor();
  }
  await logIn();
  await see("2 ready", ".tally > div"); // in the word of their rows
  await row("kept").click();
  const before = taskCount();

  // A fork goes the way of a spawn, and needs no agent.
  await choose("kept", "Fork");
  network.loseReplyTo(/^POST \/api\/fleet\/fork/);
  await submit("Fork");
  await see("kept-fork", ".head h1");
  assert.equal(taskCount(), before + 1);

  // A request that never left is said not to have been done, and is not sent late.
  await choose("kept-fork", "Fork");
  network.cut();
  await button("Fork", dialog).click();
  await see("The connection is lost", "dialog");
  network.restore();
  await see("nothing was done", "dialog");
  assert.equal(taskCount(), before + 1);
  await button("Cancel", dialog).click();

  // The connection breaks during a merge, which ends meanwhile.
  sh(`git config fl.check 'touch ~/checking; until [ -e ~/go ]; do sleep 0.05; done'`);
  async function beginMerge(name, keep) {
    sh("rm -f ~/checking ~/go");
    await row(name).click();
    await choose(name, "Merge");
    await dialog.getByLabel("Keep the task").setChecked(keep);
    await button("Merge into main", dialog).click();
    await until(() => existsSync(`${process.env.HOME}/checking`));
  }
  await beginMerge("kept", true);
  network.cut();
  await see("The connection is lost", "dialog");
  sh("touch ~/go");
  await until(() => existsSync("kept"));
  network.restore();
  await see("Merged kept into main", ".toast");
  await button("Undo the merge").waitFor();

  // So does a reload.
  await beginMerge("shop", false);
  await page.reload();
  await see("from before the reload", ".toast.busy");
  sh("touch ~/go");
  await see("“merge” request from before the reload succeeded", ".toast");
  assert(existsSync("shop"));

  // The undo of a merge is offered only while it can work.
  await button("Undo the merge").waitFor();
  sh("git commit -q --allow-empty -m later");
  await button("Bring the task back").waitFor();
  assert.equal(await button("Undo the merge").count(), 0);

  // The list has every repository's steps, and chooses none for the user.
  await openUndo();
  assert(await choice(/Merge of kept in r.*main has moved since/).isDisabled());
  await button("Undo", dialog).click();
  await see("Choose what to undo", "dialog");
  await choice(/Removal of lost in other.*unmerged work/).check();
  const tip = sh("git rev-parse main");

  // The same task, removed anew, is not the step that was chosen.
  sh("fl undo lost && fl -C ../other rm --force lost");
  await button("Undo", dialog).click();
  await see("not on record", "dialog");
  await until(async () => (await dialog.getByRole("radio", { checked: true }).count()) === 0);
  await choice(/Removal of lost in other/).check();
  await submit("Undo");
  await row("lost").waitFor();
  assert.equal(sh("git rev-parse main"), tip);

  // A toast undoes its own step.
  await row("lost").click();
  await choose("lost", "Merge");
  await submit("Merge into main");
  assert(existsSync("../other/work"));
  await button("Undo", page.locator(".toast")).click();
  await see(/^undid the merge of lost.*$/, ".toast");
  assert(!existsSync("../other/work"));
});
