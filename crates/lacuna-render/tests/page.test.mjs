// The HTML report in headless Chromium. LACUNA and CHROMIUM name the binaries.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const repository = join(import.meta.dirname, "../../..");
const lacuna = process.env.LACUNA ?? join(repository, "target/debug/lacuna");
const executablePath = process.env.CHROMIUM ?? execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

const MARKUP = "</script><img src=x onerror=alert(1)>";

function shop(context) {
  const cwd = mkdtempSync(join(tmpdir(), "lacuna-"));
  cpSync(join(repository, "fixtures/shop"), cwd, { recursive: true });
  context.after(() => rmSync(cwd, { recursive: true }));
  execFileSync(lacuna, ["init"], { cwd });
  return cwd;
}

async function openReport(cwd) {
  assert.equal(spawnSync(lacuna, ["check", "--format", "html", "--output", "report.html"], { cwd }).status, 5);
  const page = await browser.newPage({ colorScheme: "light" });
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("request", (request) => request.isNavigationRequest() || trouble.push(request.url()));
  await page.goto(pathToFileURL(join(cwd, "report.html")).href);
  return { page, trouble, shown: (selector) => page.locator(`${selector}:not([hidden])`).count() };
}

test("filters findings and suites, and switches theme", async (context) => {
  const { page, trouble, shown } = await openReport(shop(context));
  assert.deepEqual([await shown(".finding"), await shown(".suite")], [11, 6]);
  await page.getByLabel("warnings").uncheck();
  assert.equal(await shown(".finding"), 6);
  await page.getByLabel("Filter").fill("REFUNDS");
  assert.deepEqual([await shown(".finding"), await shown(".suite")], [3, 1]);
  await page.getByLabel("Kind").selectOption("step-stale");
  assert.ok(await page.getByText("No finding to show.").isVisible());

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  await page.getByRole("button", { name: "Light / dark" }).click();
  assert.equal(await background(), light);
  assert.deepEqual(trouble, []);
});

test("shows names as text, and baselined findings on request", async (context) => {
  const cwd = shop(context);
  execFileSync(lacuna, ["baseline", "update"], { cwd });
  writeFileSync(join(cwd, "suites/new.e2e.yaml"), `metadata: {name: "${MARKUP}"}\nsteps: [{id: s, type: script.csharp, code: x}]`);
  const { page, trouble, shown } = await openReport(cwd);
  assert.equal(await page.getByRole("heading", { name: MARKUP }).count(), 1);
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await shown(".finding"), 1);
  await page.getByLabel("baselined").check();
  assert.equal(await shown(".finding"), 12);
  assert.deepEqual(trouble, []);
});

test("the daemon's page follows the disk, and says when it no longer can", async (context) => {
  const cwd = shop(context);
  const daemon = spawn(lacuna, ["serve"], { cwd });
  context.after(() => daemon.kill());
  const [line] = await once(createInterface(daemon.stdout), "line");
  const page = await browser.newPage();
  await page.goto(JSON.parse(line).page);
  await page.getByLabel("Filter").fill("loyalty");
  rmSync(join(cwd, "suites/loyalty.e2e.yaml"));
  await page.getByText("No finding to show.").waitFor();
  daemon.kill();
  await page.getByText("Out of date").waitFor();
});
