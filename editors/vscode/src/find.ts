// Where the server is: the setting, then the selected interpreter, then PATH.

import { execFile } from "node:child_process";
import { dirname } from "node:path";
import * as vscode from "vscode";
import type { Executable } from "vscode-languageclient/node";

/** The part of the Python extension's API that is used here. */
interface Environments {
  getActiveEnvironmentPath(resource?: vscode.Uri): { path: string };
  resolveEnvironment(path: { path: string }): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  onDidChangeActiveEnvironmentPath: vscode.Event<unknown>;
}

export async function pythonEnvironments(): Promise<Environments | undefined> {
  try {
    const python = vscode.extensions.getExtension<{ environments?: Environments }>("ms-python.python");
    return (await python?.activate())?.environments;
  } catch {
    return undefined;
  }
}

/** Says why each candidate failed in the log. */
export async function findServer(log: vscode.OutputChannel): Promise<Executable | undefined> {
  for (const server of await candidates()) {
    const failure = await failureOf(server);
    log.appendLine(`${[server.command, ...(server.args ?? [])].join(" ")}: ${failure ?? "found"}`);
    if (failure === undefined) {
      return server;
    }
  }
  return undefined;
}

async function candidates(): Promise<Executable[]> {
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri;
  const configured = vscode.workspace.getConfiguration("spawnfix").get<string>("path");
  if (configured) {
    return [{ command: configured, args: ["server"], options: { cwd: folder?.fsPath } }];
  }
  // `python -m` imports from its working folder first, where a user's own `types.py` would get in the way.
  const options = { cwd: dirname(__filename) };
  const onPath = { command: "spawnfix", args: ["server"], options };
  const environments = await pythonEnvironments();
  const selected = await environments?.resolveEnvironment(environments.getActiveEnvironmentPath(folder));
  const python = selected?.executable.uri?.fsPath;
  return python ? [{ command: python, args: ["-m", "spawnfix", "server"], options }, onPath] : [onPath];
}

/** A server whose input ends at once exits with 0; without the `lsp` extra it says so and fails. */
function failureOf(server: Executable): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = { cwd: server.options?.cwd, timeout: 60_000 };
    const child = execFile(server.command, server.args, options, (error, _, stderr) =>
      resolve(error ? stderr.trim() || error.message : undefined),
    );
    child.stdin?.end();
  });
}
