// A fix may also write a module, the helper or a neighbour, which VS Code often leaves unsaved. The saved document would
// then run against the old files, so they are saved with it.

import * as vscode from "vscode";

/** The other files that fixes have written, by the script or notebook that was fixed. */
const written = new Map<string, Set<string>>();

/** The server names the script or notebook in the action's data. */
export function noteNeighbours(action: (vscode.CodeAction & { data?: { uri?: string } }) | null | undefined): void {
  const fixed = action?.data?.uri;
  if (!action?.edit || !fixed) {
    return;
  }
  for (const [uri] of action.edit.entries()) {
    if (uri.scheme === "file" && uri.toString() !== fixed) {
      written.set(fixed, (written.get(fixed) ?? new Set<string>()).add(uri.toString()));
    }
  }
}

export async function saveNeighbours(saved: vscode.TextDocument | vscode.NotebookDocument): Promise<void> {
  const neighbours = new Set<string>();
  for (const [fixed, uris] of written) {
    // An untitled document has another name once it is saved.
    if (fixed === saved.uri.toString() || fixed.startsWith("untitled:")) {
      uris.forEach((uri) => neighbours.add(uri));
      written.delete(fixed);
    }
  }
  for (const document of vscode.workspace.textDocuments) {
    if (neighbours.has(document.uri.toString()) && document.isDirty) {
      await document.save();
    }
  }
}
