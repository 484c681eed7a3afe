// What the stories share. Each runs inside one of the scripts in cmd/fl/testdata/browser, which gives it a world of its own.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { setTimeout as pause } from "node:timers/promises";
import { chromium } from "playwright-core";
import { HttpsProxy } from "./https.mjs";
import { Network } from "./network.mjs";

const PATIENCE_MS = 30_000;
const PASSWORD = "open sesame, please";

export function sh(script) {
  return execFileSync("sh", ["-ec", script], { encoding: "utf8", stdio: "pipe" }).trim();
}

export function status(name) {
  return JSON.parse(sh(`fl status --json ${name}`));
}

/** Polls until the check returns something true. */
export async function until(check) {
  for (const deadline = Date.now() + PATIENCE_MS; !(await check()); await pause(50)) {
    assert(Date.now() < deadline, `waited in vain for ${check}`);
  }
}

export class Server {
  url;

  constructor(flags) {
    this.flags = flags;
  }

  /** Starts it, on the same port if it has run before. */
  async start() {
    const port = this.url ? new URL(this.url).port : "0";
    this.child = spawn("fl", ["serve", "--port", port, "--password", PASSWORD, "--workdir", `${process.env.HOME}/src`, ...this.flags], { stdio: ["ignore", "pipe", "inherit"] });
    this.exited = once(this.child, "exit");
    const failed = this.exited.then(([code]) => assert.fail(`fl serve exited with ${code}`));
    [this.url] = await Promise.race([once(createInterface(this.child.stdout), "line"), failed]);
  }

  async stop() {
    this.child.kill();
    await this.exited;
  }
}

/** The ways in which a user finds things on the page. */
export function user(page) {
  const dialog = page.getByRole("dialog");
  const button = (name, within = page) => within.getByRole("button", { name, exact: true });
  const row = (name) => page.locator(".fleet .task").filter({ has: page.getByText(name, { exact: true }) });
  return {
    dialog,
    button,
    row,
    see: (text, selector = "body") => page.locator(selector).filter({ hasText: text }).first().waitFor(),
    tab: (name) => page.getByRole("navigation", { name: "Views" }).getByRole("link", { name, exact: true }).click(),
    connected: () => page.locator(".console[data-status=live]").waitFor(),
    async submit(name) {
      await button(name, dialog).click();
      await dialog.waitFor({ state: "detached" });
    },
    async choose(menu, item) {
      await button(`Menu of ${menu}`).click();
      await button(item, dialog).click();
    },
    async logIn(password = PASSWORD) {
      await page.getByLabel("Password").fill(password);
      await button("Log in").click();
    },
  };
}

/**
 * Plays a story in Chromium. It fails on any page error, policy violation, alert or request to another site.
 * With proxied among the options, the page reaches the server through the story's network; with https, through a proxy that ends TLS.
 */
export async function play({ proxied, https, ...options }, story) {
  sh("mkdir ~/src");
  const network = https ? new HttpsProxy() : new Network();
  const proxy = await network.open();
  const direct = !proxied && !https;
  const server = new Server(direct ? [] : ["--allow-hosts", proxy]);
  const site = () => (direct ? server.url : `${https ? "https" : "http"}://${proxy}`);
  const env = { ...process.env, TMPDIR: process.env.TMUX_TMPDIR }; // the script's folder for sockets, whose path is short enough
  const args = https ? [network.trustFlag] : [];
  const browser = await chromium.launch({ executablePath: sh("command -v chromium"), env, args });
  const page = await (await browser.newContext(options)).newPage();
  const faults = [];
  page.context().setDefaultTimeout(PATIENCE_MS);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (alert) => faults.push(`alert: ${alert.message()}`));
  page.on("request", (request) => request.url().startsWith(site()) || faults.push(`request: ${request.url()}`));
  await page.addInitScript(() => addEventListener("securitypolicyviolation", (event) => reportError(new Error(`CSP: ${event.violatedDirective}`))));
  try {
    await server.start();
    network.target = new URL(server.url).port;
    await page.goto(site());
    await story({ page, server, network, ...user(page) });
    assert.deepEqual(faults, []);
  } catch (error) {
    console.error(faults, (await page.locator("body").innerText()).slice(0, 6000));
    throw error;
  } finally {
    await browser.close();
    network.close();
    await server.stop();
  }
}

export const LAPTOP = { viewport: { width: 1440, height: 900 } };
export const PHONE = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
