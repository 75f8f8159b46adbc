// Runs `lacuna serve`, polls it, and starts it again when it dies. Knows nothing of VS Code.

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

import { Findings } from "./findings";
import type { Address, Changes, Fix, Status } from "./protocol";

const WAIT_SECONDS = 25;
/** A daemon that takes this much longer than it was asked to wait has hung. */
const GRACE_MS = 30_000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;

export type State =
  | { kind: "starting" }
  /** `changed` has the paths whose findings may differ from those of the state before. */
  | { kind: "ready"; root: string; findings: Findings; changed: string[]; problem: string | null }
  /** The binary cannot be run. Trying again would not help. */
  | { kind: "missing"; message: string }
  | { kind: "failed"; message: string };

export interface Options {
  binary: string;
  arguments: readonly string[];
  folder: string;
  onState: (state: State) => void;
  onLog: (line: string) => void;
}

export class Daemon {
  private readonly stopping = new AbortController();
  private child: ChildProcessWithoutNullStreams | undefined;
  private address: Address | undefined;
  private retryMs = FIRST_RETRY_MS;

  constructor(private readonly options: Options) {
    void this.supervise();
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  get page(): string | undefined {
    return this.address?.page;
  }

  stop(): void {
    this.stopping.abort();
    this.child?.kill();
  }

  /** Undefined if the finding has none. */
  async fix(id: string): Promise<Fix | undefined> {
    const reply = await this.get(`/v1/findings/${id}/fix`);
    const body = await reply.json();
    return reply.ok ? (body as Fix) : undefined;
  }

  private async supervise(): Promise<void> {
    this.report({ kind: "starting" });
    while (!this.stopping.signal.aborted) {
      const state = await this.runOnce();
      this.report(state);
      if (state.kind === "missing") return;
      await sleep(this.retryMs, undefined, { signal: this.stopping.signal }).catch(() => undefined);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    }
  }

  /** Lasts as long as one process does, and says why that ended. */
  private async runOnce(): Promise<State> {
    const { binary, folder, onLog } = this.options;
    // Its stdin closes if the editor crashes, so that no daemon is left behind.
    const serve = ["serve", "--port", "0", "--exit-with-stdin", ...this.options.arguments];
    let lastError: string | undefined;
    const ended = new Promise<State>((resolve) => {
      const child = (this.child = spawn(binary, serve, { cwd: folder }));
      child.on("error", (error) => {
        resolve({ kind: "missing", message: `Cannot run '${binary}' (${error.message}).` });
      });
      child.on("close", (code, signal) => {
        resolve({ kind: "failed", message: lastError ?? `The daemon ended (${signal ?? `exit ${code ?? 0}`}).` });
      });
      createInterface(child.stderr).on("line", (line) => {
        if (line.startsWith("error: ")) lastError = line.slice("error: ".length);
        onLog(line);
      });
      createInterface(child.stdout).once("line", (line) => {
        this.poll(line).catch((error: unknown) => {
          onLog(`lost the daemon: ${String(error)}`);
          child.kill("SIGKILL");
        });
      });
    });
    const state = await ended.catch((error: unknown): State => ({ kind: "missing", message: String(error) }));
    this.address = undefined;
    return state;
  }

  /** Ends only by throwing. */
  private async poll(announcement: string): Promise<never> {
    this.address = JSON.parse(announcement) as Address;
    const findings = new Findings();
    let since = "";
    for (;;) {
      const reply = await this.get(`/v1/changes?since=${since}&wait=${WAIT_SECONDS}`);
      if (reply.status === 304) continue;
      if (!reply.ok && reply.status !== 503) throw new Error(`status ${reply.status}`);
      const { revision, files, full, error } = (await reply.json()) as Changes;
      const { root, problem } = (await (await this.get("/v1/status")).json()) as Status;
      since = revision;
      this.retryMs = FIRST_RETRY_MS;
      const changed = findings.apply(files ?? [], full ?? true);
      this.report(files ? { kind: "ready", root, findings, changed, problem } : { kind: "failed", message: error ?? "" });
    }
  }

  private get(route: string): Promise<Response> {
    if (!this.address) return Promise.reject(new Error("the daemon is not running"));
    return fetch(this.address.url + route, {
      headers: { Authorization: `Bearer ${this.address.token}` },
      signal: AbortSignal.timeout(WAIT_SECONDS * 1000 + GRACE_MS),
    });
  }

  private report(state: State): void {
    if (!this.stopping.signal.aborted) this.options.onState(state);
  }
}
