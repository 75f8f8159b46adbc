// Starts a daemon for each workspace folder that has a config or a suite.

import * as vscode from "vscode";

import { Folder } from "./folder";
import { Overview } from "./overview";

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("lacuna");
  const overview = new Overview();
  let folders: Folder[] = [];
  let restarts = 0;

  const stop = (): void => {
    vscode.Disposable.from(...folders).dispose();
    folders = [];
  };
  const restart = async (): Promise<void> => {
    const turn = ++restarts;
    // The manifest keeps the extension out of an untrusted workspace, but a setting can override that.
    const wanted = vscode.workspace.isTrusted ? await foldersToAnalyse() : [];
    if (turn !== restarts) return;
    stop();
    folders = wanted.map(
      (folder) =>
        new Folder(folder, log, (state) => {
          overview.show(folders);
          if (state.kind === "missing") void offerSettings(state.message);
        }),
    );
    overview.show(folders);
  };

  context.subscriptions.push(
    log,
    overview,
    { dispose: stop },
    vscode.commands.registerCommand("lacuna.restart", restart),
    vscode.commands.registerCommand("lacuna.report", () => openReport(folders)),
    vscode.workspace.onDidChangeWorkspaceFolders(restart),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration("lacuna") && restart()),
    vscode.languages.registerCodeActionsProvider(
      { scheme: "file" },
      { provideCodeActions: async (document, range) => (await Promise.all(folders.map((folder) => folder.quickFixes(document, range)))).flat() },
      { providedCodeActionKinds: [vscode.CodeActionKind.QuickFix] },
    ),
  );
  void restart();
}

async function foldersToAnalyse(): Promise<vscode.WorkspaceFolder[]> {
  const wanted = [];
  for (const folder of vscode.workspace.workspaceFolders ?? []) {
    const pattern = new vscode.RelativePattern(folder, "{lacuna.yaml,**/*.e2e.yaml}");
    if ((await vscode.workspace.findFiles(pattern, "**/node_modules/**", 1)).length > 0) wanted.push(folder);
  }
  return wanted;
}

async function offerSettings(message: string): Promise<void> {
  // A notification turns `[text](command:…)` into a link, and the path comes from a setting.
  const text = `lacuna is not installed. ${message.replaceAll("](", "] (")} Install it, or set lacuna.path.`;
  if (await vscode.window.showErrorMessage(text, "Open Settings")) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "lacuna.path");
  }
}

async function openReport(folders: readonly Folder[]): Promise<void> {
  const choices = folders.flatMap(({ folder, daemon: { page } }) => (page ? { label: folder.name, page } : []));
  if (choices.length === 0) {
    await vscode.window.showWarningMessage("lacuna is not running. The Test next view says why.");
    return;
  }
  const choice = choices.length === 1 ? choices[0] : await vscode.window.showQuickPick(choices);
  if (choice) await vscode.env.openExternal(vscode.Uri.parse(choice.page));
}
