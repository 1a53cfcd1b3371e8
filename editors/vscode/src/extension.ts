// Starts `spawnfix server`, and starts it again when the interpreter or the setting changes.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { findServer, pythonEnvironments } from "./find";
import { noteNeighbours, saveNeighbours } from "./neighbours";

let client: LanguageClient | undefined;
let restarts: Promise<void> = Promise.resolve();

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const log = vscode.window.createOutputChannel("spawnfix");
  const files = vscode.workspace.createFileSystemWatcher("**/{*.py,pyproject.toml}");
  const restart = () => {
    restarts = restarts.then(() => start(log, files)).catch((error) => log.appendLine(String(error)));
    return restarts;
  };
  context.subscriptions.push(
    log,
    files,
    vscode.commands.registerCommand("spawnfix.restart", restart),
    vscode.workspace.onDidSaveNotebookDocument(saveNeighbours),
    vscode.workspace.onDidSaveTextDocument(saveNeighbours),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("spawnfix") && restart()),
  );
  await prepareFixOnSaving();
  const environments = await pythonEnvironments();
  environments?.onDidChangeActiveEnvironmentPath(restart, undefined, context.subscriptions);
  await restart();
}

export async function deactivate(): Promise<void> {
  const running = client;
  client = undefined;
  // Stopping fails if the server never started.
  await running?.dispose().catch(() => undefined);
}

/**
 * VS Code asks a notebook's first cell for the fixes on saving, and drops the request if another provider of actions
 * turns up meanwhile. For a Markdown cell the first such request starts one, so that is started beforehand.
 */
async function prepareFixOnSaving(): Promise<void> {
  const kinds = vscode.workspace.getConfiguration("notebook").get<object>("codeActionsOnSave") ?? {};
  if (Object.keys(kinds).length > 0) {
    const markdown = vscode.extensions.getExtension("vscode.markdown-language-features");
    await markdown?.activate().then(undefined, () => undefined);
  }
}

async function start(log: vscode.OutputChannel, files: vscode.FileSystemWatcher): Promise<void> {
  await deactivate();
  const server = await findServer(log);
  if (server === undefined) {
    const message =
      "spawnfix's server was not found. Install spawnfix with its lsp extra in the selected interpreter or on PATH, " +
      'or set spawnfix.path. Then run "spawnfix: Restart Server".';
    void vscode.window.showWarningMessage(message, "Show Log").then((chosen) => chosen && log.show());
    return;
  }
  client = new LanguageClient("spawnfix", server, {
    documentSelector: [
      { scheme: "file", language: "python" },
      { scheme: "untitled", language: "python" },
      // Any language: on saving, VS Code asks a notebook's first cell for its fixes, and that is often Markdown.
      { notebook: "jupyter-notebook", language: "*" },
    ],
    synchronize: { fileEvents: files },
    outputChannel: log,
    middleware: {
      async resolveCodeAction(action, token, next) {
        const resolved = await next(action, token);
        noteNeighbours(resolved);
        return resolved;
      },
    },
  });
  await client.start();
}
