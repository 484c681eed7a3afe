// Behind an HTTPS proxy: the terminal, notifications as a phone gives them, and a logout with two tabs and two servers.
import assert from "node:assert/strict";
import { LAPTOP, play, Server, sh, status, until, user } from "./kit.mjs";

/** As on a phone, where only a service worker may show a notification. */
function forbidPlainNotifications() {
  window.Notification = new Proxy(Notification, {
    construct() {
      throw new TypeError("Illegal constructor");
    },
  });
}

/** No test can tap a notification, and only a real tap may open a window. So this returns the address that was asked for. */
async function tapNotification() {
  const [notification] = await self.registration.getNotifications();
  let opened;
  self.clients.openWindow = async (url) => (opened = url);
  self.dispatchEvent(Object.assign(new Event("notificationclick"), { notification, waitUntil() {} }));
  return opened;
}

async function shownNotifications() {
  const notifications = (await (await navigator.serviceWorker.getRegistration())?.getNotifications()) ?? [];
  return notifications.map(({ title }) => title);
}

await play({ ...LAPTOP, https: true, permissions: ["notifications"] }, async ({ page, row, see, connected, logIn }) => {
  const browser = page.context();
  const site = page.url();
  const statusAt = (tab) => tab.evaluate(async () => (await fetch("/api/fleet")).status);
  async function openTab(url) {
    const tab = await browser.newPage();
    await tab.goto(url);
    await tab.getByLabel("Password").waitFor();
    return tab;
  }

  // The second tab's login leaves before the first one's cookie has come, so the server cannot tell that they are one browser.
  const second = await openTab(site);
  await logIn();
  await row("echo").click();
  await connected();
  const firstCookies = await browser.cookies();
  assert(firstCookies.length > 0 && firstCookies.every(({ secure, httpOnly }) => secure && httpOnly));
  await browser.clearCookies();
  await user(second).logIn();
  await user(second).row("echo").click();
  await user(second).connected();
  const taken = (await browser.cookies()).map(({ name }) => name);
  await browser.addCookies(firstCookies.filter(({ name }) => !taken.includes(name)));

  // Keys, output and events all pass the proxy.
  await page.locator(".xterm").click();
  await page.keyboard.type("through the proxy");
  await see("through the proxy", ".xterm-rows");

  await page.evaluate(forbidPlainNotifications);
  await second.evaluate(forbidPlainNotifications);
  sh("fl spawn --branch broken --cmd 'read line; exit 3'");
  await row("broken").waitFor();
  sh("fl send broken go");
  await until(async () => (await page.evaluate(shownNotifications)).includes("broken failed"));
  await until(() => browser.serviceWorkers().length > 0);
  assert.equal(await browser.serviceWorkers()[0].evaluate(tapNotification), `/#/task/${status("broken").id}`);

  // Another server on this host, with the same password and state, has logins of its own.
  const neighbour = new Server([]);
  await neighbour.start();
  try {
    const third = await openTab(neighbour.url);
    await user(third).logIn();
    await user(third).row("echo").waitFor();
    assert.equal(await statusAt(page), 200);
    await user(third).choose("fl", "Log out");
    await third.getByLabel("Password").waitFor();
    assert.equal(await statusAt(page), 200);
    await user(third).logIn();
    await user(third).row("echo").waitFor();

    // The server closes a socket that the page knows nothing of, and the first tab's stream too.
    const socket = await page.evaluateHandle((id) => new WebSocket(`wss://${location.host}/api/terminal/socket?sessionId=${id}`), status("echo").id);
    await until(() => socket.evaluate(({ readyState }) => readyState === WebSocket.OPEN));
    await user(second).choose("fl", "Log out");
    await until(() => socket.evaluate(({ readyState }) => readyState === WebSocket.CLOSED));
    await page.getByLabel("Password").waitFor();
    assert.equal(await statusAt(third), 200);
    await browser.addCookies(firstCookies);
    assert.equal(await statusAt(page), 401);
  } finally {
    await neighbour.stop();
  }
});
