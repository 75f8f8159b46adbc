// The HTML report in headless Chromium. LACUNA and CHROMIUM name the binaries.

import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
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

function write(cwd, path, text) {
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), text);
}

const suite = (name, step = "s") => `metadata: {name: "${name}"}\nsteps: [{id: ${step}, type: script.csharp, code: x}]\n`;

function run(name, number, verdict, step = "s") {
  const envelope = { ts: new Date(Date.UTC(2026, 0, 1, number)).toISOString(), runId: `${name}-run-${number}` };
  const events = [
    { type: "scenario-started", scenarioId: name },
    { type: "step-completed", stepId: step, verdict, durationMs: 5 },
  ];
  return events.map((event) => `${JSON.stringify({ ...envelope, ...event })}\n`).join("");
}

function emptyProject(context) {
  const cwd = shop(context);
  for (const folder of ["suites", "history"]) rmSync(join(cwd, folder), { recursive: true });
  return cwd;
}

async function open(url, options) {
  const page = await browser.newPage({ colorScheme: "light", ...options });
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error));
  page.on("console", (message) => trouble.push(message.text()));
  await page.goto(url);
  return { page, trouble, shown: (selector) => page.locator(`${selector}:not([hidden])`).count() };
}

function openReport(cwd, options) {
  assert.equal(spawnSync(lacuna, ["check", "--format", "html", "--output", "report.html"], { cwd }).status, 5);
  assert.doesNotMatch(readFileSync(join(cwd, "report.html"), "utf8"), /(src|href)="(?!data:)/);
  return open(pathToFileURL(join(cwd, "report.html")).href, options);
}

async function serve(context, cwd) {
  const daemon = spawn(lacuna, ["serve"], { cwd });
  context.after(() => daemon.kill("SIGKILL"));
  const [line] = await once(createInterface(daemon.stdout), "line");
  return { daemon, url: JSON.parse(line).page };
}

test("filters both columns, counts, clears, and keeps the filter in the URL", async (context) => {
  const cwd = shop(context);
  const environment = "environment: {services: {mail-worker: {image: 'a:1'}}}\n";
  write(cwd, "suites/x.e2e.yaml", environment + suite("Gift cards").replace("{name", "{owner: gifts, name"));
  const { page, trouble, shown } = await openReport(cwd);
  const counts = async () => [await shown(".finding"), await shown(".card")];
  assert.deepEqual(await counts(), [13, 7]);
  for (const query of ["CARDS gift", "mail-worker", "x.e2e error"]) {
    await page.getByLabel("Filter").fill(query);
    assert.deepEqual(await counts(), [2, 1], query);
  }
  assert.equal(await page.locator("#count").textContent(), "2 of 13 findings");
  await page.getByRole("button", { name: "Clear" }).click();
  await page.getByLabel("Owner").selectOption("gifts");
  assert.deepEqual(await counts(), [2, 1]);

  await page.getByRole("button", { name: "Clear" }).click();
  await page.getByLabel("Kind").selectOption("suite-never-run");
  await page.getByLabel("notes").uncheck();
  assert.equal(new URL(page.url()).hash, "#kind=suite-never-run&note=off");
  await page.reload();
  assert.deepEqual(await counts(), [2, 2]);
  await page.getByLabel("errors").uncheck();
  assert.deepEqual(await counts(), [0, 0]);
  assert.ok(await page.getByText("No finding to show.").isVisible());
  assert.deepEqual(trouble, []);
});

test("shows names as text, marks suites that are out of service, and baselined findings on request", async (context) => {
  const cwd = shop(context);
  write(cwd, "suites/broken.e2e.yaml", "steps: [");
  write(cwd, "suites/held.e2e.yaml", suite("held").replace("{name", "{tags: ['review:required'], name"));
  execFileSync(lacuna, ["baseline", "update"], { cwd });
  write(cwd, "suites/new.e2e.yaml", suite(MARKUP));
  const { page, trouble, shown } = await openReport(cwd);
  assert.equal(await page.locator("h3", { hasText: MARKUP }).count(), 1);
  assert.equal(await page.locator("img").count(), 0);
  assert.match(await page.locator(".card", { hasText: "broken.e2e.yaml" }).textContent(), /cannot be analysed/);
  assert.match(await page.locator(".card", { hasText: "held.e2e.yaml" }).textContent(), /held by the review gate/);
  assert.equal(await shown(".finding"), 1);
  await page.getByLabel("baselined").check();
  assert.ok((await shown(".finding")) > 12);
  assert.deepEqual(trouble, []);
});

test("all text has a contrast of 4.5 in both themes", async (context) => {
  const { page } = await openReport(shop(context));
  const lowest = () =>
    page.evaluate(() => {
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      const luminance = (colour) => {
        canvas.fillStyle = colour;
        canvas.fillRect(0, 0, 1, 1);
        const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map((it) => ((it / 255 + 0.055) / 1.055) ** 2.4);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
      };
      const behind = (element) => {
        const colour = getComputedStyle(element).backgroundColor;
        return colour === "rgba(0, 0, 0, 0)" ? behind(element.parentElement) : colour;
      };
      const withText = [...document.querySelectorAll("body :not(script, option)")].filter((it) => it.firstChild instanceof Text);
      const pairs = withText.map((it) => [luminance(getComputedStyle(it).color), luminance(behind(it))]);
      return Math.min(...pairs.map((pair) => Math.max(...pair) / Math.min(...pair)));
    });
  const light = await lowest();
  await page.getByRole("button", { name: "Light / dark" }).click();
  const dark = await lowest();
  assert.ok(light >= 4.5 && dark >= 4.5 && light !== dark, `${light}, ${dark}`);
});

test("a long history on a phone shows its newest verdicts, and opens by touch and by key", async (context) => {
  const cwd = emptyProject(context);
  const step = "charge-the-saved-card";
  write(cwd, "suites/a.e2e.yaml", suite("a", step));
  write(cwd, "history/a.jsonl", Array.from({ length: 40 }, (_, it) => run("a", it, it < 37 ? "PASS" : "FAIL", step)).join(""));
  const { page } = await openReport(cwd, { viewport: { width: 390, height: 844 }, hasTouch: true });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  for (const card of [page.locator(".finding"), page.locator(".card")]) {
    await card.scrollIntoViewIfNeeded();
    assert.equal(await card.locator("summary").textContent(), `+10${"P".repeat(27)}FFF`);
    const boxes = [card, card.locator("summary small"), card.locator("i.F")].map((it) => it.boundingBox());
    const [outer, oldest, newest] = await Promise.all(boxes);
    assert.ok(oldest.x >= outer.x && newest.x + newest.width <= outer.x + outer.width && newest.width >= 27);
  }
  assert.ok((await page.locator(".row code").boundingBox()).height < 25);
  await page.locator(".card summary").tap();
  assert.equal(await page.locator(".card tr").first().textContent(), "fail2026-01-02 15:00 UTCa-run-39");
  await page.locator(".finding summary").press("Enter");
  await page.locator(".finding tr").nth(29).waitFor();
});

test("an update of a large project is small, and keeps the place, the focus and the filter", async (context) => {
  const cwd = emptyProject(context);
  const names = Array.from({ length: 1000 }, (_, it) => `s${String(it).padStart(4, "0")}`);
  for (const name of names) write(cwd, `suites/${name}.e2e.yaml`, suite(name));
  write(cwd, "history/all.jsonl", names.map((name) => run(name, 1, "FAIL")).join(""));
  const { page, trouble } = await open((await serve(context, cwd)).url);
  await page.getByLabel("Kind").selectOption("step-failed");
  const strip = page.locator('.finding[data-path="suites/s0500.e2e.yaml"] summary');
  await strip.press("Enter");
  await strip.locator("+ table").waitFor();
  const settled = async () => {
    for (let frame = 0; frame < 5; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
    return (await strip.boundingBox()).y;
  };
  const top = await settled();

  const answer = page.waitForResponse((it) => it.url().includes("/v1/page") && it.status() === 200);
  const fixed = names.slice(0, 3).map((name) => run(name, 2, "PASS"));
  appendFileSync(join(cwd, "history/all.jsonl"), fixed.join(""));
  assert.ok((await (await answer).body()).length < 20_000);
  await page.getByText("997 of 1000 findings").waitFor();
  write(cwd, "suites/s0500.e2e.yaml", `\n${suite("s0500")}`);
  await page.getByText("suites/s0500.e2e.yaml:3").first().waitFor();

  assert.ok(Math.abs((await settled()) - top) <= 1);
  assert.ok(await strip.evaluate((it) => it === document.activeElement && it.parentElement.open));
  assert.equal(await page.getByLabel("Kind").inputValue(), "step-failed");
  assert.deepEqual(trouble, []);
});

test("the live page says when it is not current, and recovers", async (context) => {
  const cwd = shop(context);
  const { daemon, url } = await serve(context, cwd);
  const { page } = await open(url);
  const config = readFileSync(join(cwd, "lacuna.yaml"), "utf8");
  write(cwd, "lacuna.yaml", "suites: [");
  await page.getByText("Edit refused").waitFor();
  write(cwd, "lacuna.yaml", "suites: nowhere");
  await page.getByText("Cannot check").waitFor();
  await page.reload();
  await page.getByText("the suite path does not exist").waitFor();
  write(cwd, "lacuna.yaml", config);
  await page.getByText("Check failed").waitFor();

  await page.locator(".card").last().scrollIntoViewIfNeeded();
  daemon.kill("SIGSTOP");
  await page.getByText("Out of date").waitFor();
  const { y } = await page.getByText("Out of date").boundingBox();
  assert.ok(y > 0 && y < page.viewportSize().height);
  daemon.kill("SIGCONT");
  await page.getByText("Out of date").waitFor({ state: "detached" });
});
