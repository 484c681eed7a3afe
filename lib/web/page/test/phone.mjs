// By touch: clone, make a worktree, use its shells, be notified, and lose the event stream.
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { PHONE, play, sh, status, until } from "./kit.mjs";

await play({ ...PHONE, permissions: ["notifications"] }, async ({ page, server, dialog, button, row, see, tab, connected, submit, logIn, choose }) => {
  const back = () => page.getByLabel("Back to the fleet").tap();
  const fits = async () => assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.viewport.width);
  const run = (line) => page.locator(".xterm textarea").pressSequentially(`${line}\n`);
  const sockets = [];
  page.on("websocket", (socket) => sockets.push(socket));
  await page.evaluate(() => {
    const Real = Notification;
    window.notices = [];
    window.Notification = new Proxy(Real, { construct: (_, [title, options]) => (window.notices.push(title), new Real(title, options)) });
  });
  await logIn();

  await choose("fl", "Add a repository");
  await dialog.getByLabel("URL").fill(`${process.env.WORK}/acme/shop.git`);
  await dialog.getByLabel("Init command").fill("false");
  await submit("Clone");
  await page.getByRole("link", { name: "shop" }).tap();
  await button("Edit the init command").tap();
  await dialog.getByLabel("Init command").fill("touch prepared");
  await submit("Save");
  await see("touch prepared", "pre");
  await button("New worktree").tap();
  await dialog.getByRole("textbox", { name: "Prompt" }).fill("# Sell hats");
  await dialog.getByLabel("Branch").fill("hats");
  await dialog.getByLabel("Turn the prompt into a plan").uncheck();
  await submit("Create");
  await page.locator(".job summary [aria-label=succeeded]").waitFor();
  await button("Dismiss", page.locator(".job")).tap(); // or it would go later, and resize a terminal
  assert(existsSync(`${status("hats").path}/prepared`));
  await back();
  await fits();
  await row("hats").tap();
  await tab("Plan");
  await see("Sell hats", ".markdown h1");

  // The touch keys and a bracketed paste arrive as a terminal would send them.
  await button("New shell").tap();
  await connected();
  await run(String.raw`printf '\033[?2004h'; echo ready$((1+1)); cat -vt`);
  await see("ready2", ".xterm-rows");
  for (const key of ["Escape", "Tab", "Up", "Left"]) await button(key).tap();
  await page.locator(".xterm textarea").evaluate((box) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", "pasted");
    box.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
  });
  await button("Enter").tap();
  await see("^[^I^[[A^[[D^[[200~pasted^[[201~", ".xterm-rows");
  await fits();

  // A second shell is its own, and has the size of the screen. One that is out of sight lets go.
  await button("New shell").tap();
  await see("shell-2", ".tabs [aria-current]");
  await connected();
  await run("echo size $(stty size)");
  await see(`size ${await page.locator(".xterm-rows > div").count()} `, ".xterm-rows");
  await run("seq 200");
  await see("199200", ".xterm-rows");
  const touch = await page.context().newCDPSession(page);
  await touch.send("Input.synthesizeScrollGesture", { x: 200, y: 200, yDistance: 400, speed: 4000, gestureSourceType: "touch" });
  await page.locator(".xterm-rows", { hasNotText: "199200" }).waitFor();
  await page.locator(".console").evaluate((pane) => (pane.style.display = "none"));
  await until(() => sockets.every((socket) => socket.isClosed()));
  await page.getByRole("button", { name: /^Close shell/ }).tap();
  await submit("Close shell");
  await tab("shell");
  await see("ready2", ".xterm-rows");

  await tab("Agent");
  await button("Start an agent").tap();
  await see("shell", "dialog select");
  await submit("Start");
  await connected();
  await back();

  // With no event stream the page polls, and it goes back to the stream when it can.
  await page.route("**/api/events", (route) => route.abort());
  await server.stop();
  await see("cannot be reached", ".connection");
  await server.start();
  await see("Polling", ".connection");
  sh("fl spawn --branch asking --cmd 'fl notify --state waiting \"Which hat?\"; exec cat'");
  await see("Which hat?", ".fleet");
  assert.deepEqual(await page.evaluate(() => window.notices), ["asking is waiting"]);
  await page.unroute("**/api/events");
  await page.locator(".connection").waitFor({ state: "detached" });

  await page.getByRole("link", { name: "shop" }).tap();
  await button("Unlist").tap();
  await submit("Unlist");
  await page.getByRole("link", { name: "shop" }).tap();
  await button("New worktree").waitFor({ state: "detached" });
  assert(existsSync(`${process.env.HOME}/src/acme/shop/repository/f`));
});
