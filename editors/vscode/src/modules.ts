// After a fix on saving, VS Code leaves the new module unsaved: the worker would then be in no file on disk.

import { existsSync } from "node:fs";
import * as vscode from "vscode";

const created = new Set<string>();

export function noteNewModules(action: vscode.CodeAction | null | undefined): void {
  for (const [uri] of action?.edit?.entries() ?? []) {
    if (uri.scheme === "file" && !existsSync(uri.fsPath)) {
      created.add(uri.toString());
    }
  }
}

export async function saveNewModules(): Promise<void> {
  for (const document of vscode.workspace.textDocuments) {
    if (created.delete(document.uri.toString()) && document.isDirty) {
      await document.save();
    }
  }
}
