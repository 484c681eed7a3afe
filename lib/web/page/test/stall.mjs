// The network stalls while the real agent comes to a permission prompt, and the user types on.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { LAPTOP, play, sh, status, until } from "./kit.mjs";

sh("fl spawn --branch risky --agent-arg --permission-mode=manual 'SAY At your service.'");

await play({ ...LAPTOP, proxied: true }, async ({ page, network, row, see, tab, connected, logIn }) => {
  const { keyboard } = page;
  const precious = `${status("risky").path}/precious`;
  const asking = () => status("risky").state === "waiting";
  const unanswered = () => assert(asking() && existsSync(precious), "a late key answered the question");
  writeFileSync(precious, "");
  await logIn();
  await row("risky").click();
  await see(/[●⏺]\sAt your service/, ".xterm-rows");
  await connected();
  sh("fl wait risky");

  // These keys leave the page before it can know of the stall, so it is the server that must drop them.
  await page.locator(".xterm").click();
  network.stall();
  const stalledAt = Date.now();
  await keyboard.type("go on\n");
  await see("Keys are not being sent");
  assert(Date.now() - stalledAt < 5000, "the notice came late");
  sh("fl send risky 'RUN rm precious ;; SAY Removed it.'");
  await until(asking);
  await keyboard.type("hello\n");
  await until(() => Date.now() - stalledAt > 4500); // by then the agent takes an answer, and the first keys are too old
  network.restore();
  await see("Do you want to proceed", ".xterm-rows");
  await connected();
  await see("Some keys may not have arrived");
  unanswered();

  // Keys that wait for a first connection are dropped too.
  await tab("Details");
  network.stall();
  await tab("Agent");
  await page.locator(".xterm").click();
  await keyboard.press("Enter");
  await see("Keys are not being sent");
  network.restore();
  await connected();
  await see("Some keys may not have arrived");
  await see("Do you want to proceed", ".xterm-rows");
  unanswered();

  // A connection that stays silent for good is replaced, and a key that is typed at the question then answers it.
  network.stall();
  network.restore({ onlyNew: true });
  await see("Keys are not being sent");
  await connected();
  unanswered();
  await keyboard.press("Enter");
  await until(() => !existsSync(precious));
  await page.getByText("Some keys may not have arrived").waitFor({ state: "detached" });
});
