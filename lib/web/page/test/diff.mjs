// The diff hides nothing, stays with one snapshot, and keeps comments on their lines.
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { LAPTOP, play, sh, until } from "./kit.mjs";

/** A bitmap of about 1.7 MB, which does not compress. */
function writePhoto(path) {
  const [width, height] = [800, 700];
  const header = Buffer.alloc(54);
  header.write("BM");
  for (const [offset, value] of [[10, 54], [14, 40], [18, width], [22, height], [26, 1 + (24 << 16)]]) header.writeUInt32LE(value, offset);
  writeFileSync(path, header);
  sh(`head -c ${width * height * 3} /dev/urandom >>${path}`);
}

await play(LAPTOP, async ({ page, server, button, row, see, tab, logIn }) => {
  const file = (name) => page.getByRole("region", { name, exact: true });
  const names = () => page.locator(".file strong").allTextContents();
  writePhoto(`${process.env.W}/shop/a-photo.bmp`);
  await logIn();
  await row("shop").click();
  await tab("Diff");

  // A large image is shown, and costs the other files nothing.
  await see("7 files +1612 −0", ".diff");
  await see("800 × 700", "[aria-label='a-photo.bmp']");
  await see("return total", ".line.added");
  await see("left out, being other repositories: inner", ".banner");
  await see(/Held back.*id_rsa/, ".banner");

  // SVG is shown both as an image and as text, and runs nothing, even if it is opened by itself.
  await see("40 × 20", "[aria-label='logo.svg']");
  await see("<script>alert(1)</script>", ".line.added");
  const headers = await file("logo.svg").getByRole("img").evaluate(async ({ src }) => Object.fromEntries((await fetch(src)).headers));
  assert.match(headers["content-security-policy"], /^sandbox; default-src 'none'/);
  assert.equal(headers["content-disposition"], "attachment");
  assert.equal(headers["x-content-type-options"], "nosniff");

  await see("second", "[aria-label='dos.txt']");
  assert.deepEqual(await file("dos.txt").locator("code").allTextContents(), ["first", "second"]);
  await see("CRLF", "[aria-label='dos.txt'] > button");
  await file("long.txt").getByRole("button", { name: "more characters" }).click();
  await see("0THE END", ".line.added");
  await button("Show as text", file("script")).click();
  await see("hidden words", ".line.added");

  await button("Comment on line 6", file("cart.py")).click();
  await page.getByLabel("Comment on cart.py:6").fill("Round it.");
  await button("What’s new").click();
  await see("all of it is new");

  // A change that keeps the counts is noticed. What is loaded after it is still of the snapshot on the screen.
  await button("long.txt new +1 −0").click();
  sh("cd $W/shop; sed s/^1$/one/ rows.txt >new; mv new rows.txt; echo later >long.txt");
  await see("Changed since this was loaded");
  await button("long.txt new +1 −0").click();
  await see("00000", "[aria-label='long.txt'] .line");

  // Opening the whole diff, even twice, leaves what is new to be asked for.
  await page.reload();
  await see("later", ".line.added");
  await until(() => sh("fl diff --since-seen --name-status shop") === "");
  await page.reload();
  await see("later", ".line.added");
  await button("What’s new").click();
  await see("2 files since the version you saw before");
  assert.deepEqual(await names(), ["long.txt", "rows.txt"]);

  // The comment follows its own line, and not the like one that takes its number. Only some lines' endings change.
  sh("cd $W/shop; { printf '# a\\n# b\\n# c\\n# d\\n'; cat cart.py; } >new; mv new cart.py; printf 'first\\r\\nsecond\\n' >dos.txt");
  await button("Show all").click();
  assert.equal(await page.getByLabel("Comment on cart.py:10").inputValue(), "Round it.");
  assert.equal(await page.locator(".comment").count(), 1);
  assert.equal(await page.locator(".stray").count(), 0);
  await see("firstCRLF", ".line.added");

  // A file can still be loaded after the server has restarted.
  await server.stop();
  await server.start();
  await button("Show as text", file("script")).click();
  await see("hidden words", ".line.added");
});
