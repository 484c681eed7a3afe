// For make bench: opens the page at a URL, and prints the time in microseconds of each change of its title until stdin ends.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chromium } from "playwright-core";

const [url, password] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim() });
const page = await browser.newPage();
await page.request.post(`${url}/api/auth/login`, { data: { password } });
await page.goto(url);
await page.locator(".fleet .task").first().waitFor();
await page.exposeFunction("report", (time) => console.log(Math.round(time * 1000)));
await page.evaluate(() => {
  const report = () => globalThis.report(performance.timeOrigin + performance.now());
  let title = document.title;
  new MutationObserver(() => {
    if (title !== document.title) report();
    title = document.title;
  }).observe(document.head, { subtree: true, childList: true });
  report();
});
await once(process.stdin.resume(), "end");
await browser.close();
