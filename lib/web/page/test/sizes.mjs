// A laptop and a phone take the size of one terminal from each other.
import assert from "node:assert/strict";
import { LAPTOP, PHONE, play, status, until } from "./kit.mjs";

const rows = (page) => page.locator(".xterm-rows > div").allTextContents();
const fitButton = (page) => page.getByRole("button", { name: "Fit to this window" });
const isWhole = (element) => element.scrollWidth <= element.clientWidth && element.scrollHeight <= element.clientHeight;

/** The width that the program has drawn for, if the page shows that drawing in its right shape. */
async function width(page) {
  const shown = await rows(page);
  const columns = Number(/^columns\s(\d+)\./.exec(shown.at(-1))?.[1]);
  return shown[3]?.indexOf("edge") === columns - 4 ? columns : NaN;
}

await play(PHONE, async ({ page: phone, row, tab, see, connected, logIn }) => {
  const question = status("asks").message;
  await logIn();
  await see("rest of it?", ".gist");
  assert(await phone.locator(".gist").evaluate(isWhole), "the list cuts the question");
  await row("asks").tap();
  await connected();
  assert(await phone.locator(".tabs").evaluate(isWhole), "the tabs do not fit");
  await tab("Details");
  assert(await phone.locator(".banner", { hasText: question }).evaluate(isWhole), "the banner cuts the question");
  await tab("Agent");
  await until(async () => (await width(phone)) < 60);

  const context = phone.context();
  const laptop = await context.browser().newPage({ ...LAPTOP, storageState: await context.storageState() });
  const bothShow = (fits) => until(async () => fits(await width(phone)) && fits(await width(laptop)));
  await laptop.goto(phone.url());
  await bothShow((columns) => columns > 100);
  await fitButton(phone).waitFor();
  assert(await phone.locator(".notes .question:visible", { hasText: question }).evaluate(isWhole), "the note cuts the question");
  assert.equal((await rows(phone))[0].replace(/\s/g, " ").trim(), question);
  assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);

  // Panning reaches the rest of the screen, and leaves the size alone.
  const touch = await context.newCDPSession(phone);
  const finger = (type, ...places) => touch.send("Input.dispatchTouchEvent", { type, touchPoints: places.map((x) => ({ x, y: 400 })) });
  await finger("touchStart", 350);
  for (const x of [300, 200, 100]) await finger("touchMove", x);
  await finger("touchEnd");
  await until(() => phone.locator(".screen").evaluate((screen) => screen.scrollLeft > 100));
  assert((await width(laptop)) > 100);

  // A tap that stops a glide does nothing more.
  await until(async () => {
    await phone.locator(".screen").tap();
    return (await width(phone)) < 60;
  });
  await bothShow((columns) => columns < 60);
  await fitButton(phone).waitFor({ state: "detached" });
  await fitButton(laptop).click();
  await bothShow((columns) => columns > 100);

  await laptop.close();
  await until(async () => (await width(phone)) < 60);
});
