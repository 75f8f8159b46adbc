// The "Test next" view and the status bar.

import * as vscode from "vscode";

import { type Folder, type Located, rangeOf } from "./folder";

const ICONS = {
  error: new vscode.ThemeIcon("error", new vscode.ThemeColor("problemsErrorIcon.foreground")),
  warning: new vscode.ThemeIcon("warning", new vscode.ThemeColor("problemsWarningIcon.foreground")),
  note: new vscode.ThemeIcon("info"),
  baselined: new vscode.ThemeIcon("archive"),
};

export class Overview implements vscode.TreeDataProvider<Located>, vscode.Disposable {
  private findings: Located[] = [];
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("lacuna.testNext", { treeDataProvider: this });
  private readonly status = vscode.window.createStatusBarItem("lacuna.count", vscode.StatusBarAlignment.Left);

  show(folders: readonly Folder[]): void {
    this.findings = folders.flatMap((folder) => folder.findings);
    this.changed.fire(undefined);

    const states = folders.map((folder) => folder.state);
    const problems = states.flatMap((state) => ("message" in state ? state.message : "problem" in state ? (state.problem ?? []) : []));
    const count = this.findings.filter(({ finding }) => !finding.baselined && finding.severity !== "note").length;
    // With no analysis there is no count, and certainly not a count of zero.
    if (states.some((state) => state.kind === "starting")) {
      this.say("$(sync~spin) lacuna", "Analysing…");
    } else if (problems.length > 0) {
      this.say("$(alert) lacuna", problems.join("\n"));
    } else {
      this.say(`$(beaker) ${count} to test`, this.findings.length === 0 ? "No findings." : undefined);
    }
    if (folders.length > 0) this.status.show();
    else this.status.hide();
  }

  getChildren(parent?: Located): Located[] {
    return parent ? [] : this.findings;
  }

  getTreeItem({ finding, uri }: Located): vscode.TreeItem {
    const item = new vscode.TreeItem(finding.subject);
    item.description = finding.kind;
    item.tooltip = `${finding.path}:${finding.line}\n${finding.message}\n${finding.remedy}`;
    item.iconPath = ICONS[finding.baselined ? "baselined" : finding.severity];
    item.command = { title: "Open", command: "vscode.open", arguments: [uri, { selection: rangeOf(finding) }] };
    return item;
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.status, this.changed).dispose();
  }

  private say(status: string, message: string | undefined): void {
    this.status.text = status;
    this.status.tooltip = message ?? "What should I test next?";
    this.status.command = "lacuna.testNext.focus";
    this.view.message = message;
  }
}
