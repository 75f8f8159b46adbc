// The polling client against the real daemon. LACUNA names the binary.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { EventEmitter, on } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { Daemon } from "../out/daemon.js";

const repository = join(import.meta.dirname, "../../../../..");
const lacuna = process.env.LACUNA ?? join(repository, "target/debug/lacuna");
const timeout = 60_000;

function start(context, binary = lacuna) {
  const folder = mkdtempSync(join(tmpdir(), "lacuna-"));
  cpSync(join(repository, "fixtures/shop"), folder, { recursive: true });
  const events = new EventEmitter();
  const states = on(events, "state");
  const daemon = new Daemon({
    binary,
    arguments: ["suites", "--events", "history"],
    folder,
    onState: (state) => events.emit("state", state),
    onLog: (line) => context.diagnostic(line),
  });
  context.after(() => {
    daemon.stop();
    rmSync(folder, { recursive: true });
  });
  const until = async (isWanted) => {
    for (;;) {
      const [state] = (await states.next()).value;
      if (isWanted(state)) return state;
    }
  };
  return { daemon, folder, until };
}

const isReady = (state) => state.kind === "ready";
const has = (subject) => (state) => isReady(state) && state.findings.bestFirst().some((finding) => finding.subject === subject);

test("follows the disk, and fetches a fix", { timeout }, async (context) => {
  const { daemon, folder, until } = start(context);
  const findings = (await until(has("loyalty"))).findings.bestFirst();
  const check = spawnSync(lacuna, ["check", "--json", "suites", "--events", "history"], { cwd: folder });
  assert.deepEqual(findings, JSON.parse(check.stdout).findings);
  const idOf = (subject) => findings.find((finding) => finding.subject === subject).id;
  assert.match((await daemon.fix(idOf("bank-events"))).insert, /topic: bank\.settlements/);
  assert.equal(await daemon.fix(idOf("loyalty")), undefined);

  rmSync(join(folder, "suites/loyalty.e2e.yaml"));
  const { changed } = await until((state) => isReady(state) && !has("loyalty")(state));
  assert.deepEqual(changed, ["suites/loyalty.e2e.yaml"]);
  rmSync(join(folder, "suites"), { recursive: true });
  assert.match((await until((state) => state.kind === "failed")).message, /^suites: /);
});

test("starts the daemon again when it dies, and says why while it cannot", { timeout }, async (context) => {
  const { daemon, folder, until } = start(context);
  await until(isReady);
  writeFileSync(join(folder, "lacuna.yaml"), "eventz: []");
  await until((state) => isReady(state) && state.problem?.includes("unknown key"));
  const first = daemon.pid;
  process.kill(first, "SIGKILL");
  await until((state) => state.kind === "failed" && state.message.includes("unknown key"));
  rmSync(join(folder, "lacuna.yaml"));
  await until(has("loyalty"));
  assert.notEqual(daemon.pid, first);
});

test("names a binary that is missing", { timeout }, async (context) => {
  const { until } = start(context, "no-such-lacuna");
  assert.match((await until((state) => state.kind === "missing")).message, /Cannot run 'no-such-lacuna'/);
});
