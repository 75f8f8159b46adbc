// One workspace folder: its daemon, and its findings as diagnostics and quick fixes.

import { createHash } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";

import { Daemon, type State } from "./daemon";
import type { Finding } from "./protocol";

const SEVERITIES = {
  error: vscode.DiagnosticSeverity.Error,
  warning: vscode.DiagnosticSeverity.Warning,
  note: vscode.DiagnosticSeverity.Information,
};

export interface Located {
  finding: Finding;
  uri: vscode.Uri;
}

export class Folder implements vscode.Disposable {
  state: State = { kind: "starting" };
  /** Best first. Empty unless the daemon is ready, so that nothing stale is shown. */
  findings: Located[] = [];
  readonly daemon: Daemon;
  private readonly diagnostics = vscode.languages.createDiagnosticCollection("lacuna");

  constructor(
    readonly folder: vscode.WorkspaceFolder,
    log: vscode.OutputChannel,
    onChange: (state: State) => void,
  ) {
    const settings = vscode.workspace.getConfiguration("lacuna", folder);
    this.daemon = new Daemon({
      binary: settings.get("path", "lacuna"),
      arguments: settings.get<string[]>("arguments", []),
      folder: folder.uri.fsPath,
      onLog: (line) => {
        log.appendLine(line);
      },
      onState: (state) => {
        this.show(state);
        onChange(state);
      },
    });
  }

  dispose(): void {
    this.daemon.stop();
    this.diagnostics.dispose();
  }

  async quickFixes(document: vscode.TextDocument, range: vscode.Range): Promise<vscode.CodeAction[]> {
    const here = this.findings.filter(
      ({ finding, uri }) => uri.fsPath === document.uri.fsPath && range.start.line < finding.line && finding.line <= range.end.line + 1,
    );
    const actions = [];
    for (const { finding } of here) {
      const fix = await this.daemon.fix(finding.id);
      if (!fix) continue;
      const action = new vscode.CodeAction(fix.title, vscode.CodeActionKind.QuickFix);
      action.diagnostics = [diagnostic(finding)];
      // The daemon reads the disk, and an edit for another text would land anywhere.
      if (createHash("sha256").update(document.getText()).digest("hex") === fix.sha256) {
        const before = Array.from(document.lineAt(fix.line - 1).text).slice(0, fix.column - 1);
        action.edit = new vscode.WorkspaceEdit();
        action.edit.insert(document.uri, new vscode.Position(fix.line - 1, before.join("").length), fix.insert);
      } else {
        action.disabled = { reason: "Save the file first." };
      }
      actions.push(action);
    }
    return actions;
  }

  private show(state: State): void {
    this.state = state;
    this.findings =
      state.kind === "ready"
        ? state.findings.map((finding) => ({ finding, uri: vscode.Uri.file(path.resolve(state.root, finding.path)) }))
        : [];
    this.diagnostics.clear();
    this.diagnostics.set(this.findings.map(({ finding, uri }) => [uri, [diagnostic(finding)]]));
  }
}

export function rangeOf({ line, column }: Finding): vscode.Range {
  // The editor cuts a range off at the end of its line.
  return new vscode.Range(line - 1, column - 1, line - 1, 1_000_000);
}

function diagnostic(finding: Finding): vscode.Diagnostic {
  const severity = finding.baselined ? vscode.DiagnosticSeverity.Hint : SEVERITIES[finding.severity];
  const result = new vscode.Diagnostic(rangeOf(finding), `${finding.message} ${finding.remedy}`, severity);
  result.source = "lacuna";
  result.code = finding.kind;
  return result;
}
