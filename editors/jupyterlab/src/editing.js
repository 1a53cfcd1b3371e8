// Makes a fix's edits, all or none. Each says what it expects to find, so that nothing newer is written over.
import { PathExt, ServerConnection } from "./lab.js";

/**
 * Returns the edits that take these back.
 * @param {Panel} panel
 * @param {Documents} documents
 * @param {Edits} edits
 * @returns {Promise<Edits>}
 */
export async function edit(panel, documents, edits) {
  expectCells(panel, edits.cells);
  /** @type {FileEdit[]} */
  const files = [];
  try {
    for (const file of edits.files) {
      await editFile(panel, documents, file);
      files.unshift({ ...file, before: file.after, after: file.before });
    }
    expectCells(panel, edits.cells);
  } catch (error) {
    for (const file of files) {
      await editFile(panel, documents, file);
    }
    throw error;
  }
  /** @type {CellEdit[]} */
  const cells = [];
  const notebook = panel.context.model.sharedModel;
  // The notebook's own list follows only once the transaction has ended.
  const list = [...notebook.cells];
  notebook.transact(() => {
    for (const cell of edits.cells) {
      cells.unshift(editCell(notebook, list, cell));
    }
  });
  return { cells, files: files.filter((file) => !file.isShared) };
}

/**
 * @param {Panel} panel
 * @param {CellEdit[]} edits
 */
function expectCells(panel, edits) {
  const { cells } = panel.context.model.sharedModel;
  for (const { id, before, above } of edits) {
    const source = cells.find((cell) => cell.id === id)?.source.replace(/\r\n?/g, "\n") ?? null;
    const hasPlace = !above || [...cells, ...edits].some((other) => other.id === above);
    if (source !== before || !hasPlace) {
      throw new Error("One of the cells has been edited or deleted since, so nothing was changed.");
    }
  }
}

/**
 * Makes an edit in the notebook and in the list of its cells, and returns the one that takes it back.
 * @param {import("@jupyter/ydoc").ISharedNotebook} notebook
 * @param {import("@jupyter/ydoc").ISharedCell[]} list
 * @param {CellEdit} edit
 * @returns {CellEdit}
 */
function editCell(notebook, list, { id, before, after, above, content }) {
  const index = list.findIndex((cell) => cell.id === id);
  const inverse = { id, before: after, after: before };
  if (after === null) {
    const removed = { ...inverse, above: list[index - 1]?.id, content: list[index].toJSON() };
    notebook.deleteCell(index);
    list.splice(index, 1);
    return removed;
  }
  if (before === null) {
    const place = list.findIndex((cell) => cell.id === above) + 1;
    list.splice(place, 0, notebook.insertCell(place, { cell_type: "code", ...content, id, source: after }));
  } else if (list[index].source.includes("\r")) {
    // The editor has dropped the carriage returns, and would lose step with the text. A copy gets a new editor.
    const copy = { ...list[index].toJSON(), id, source: after };
    notebook.deleteCell(index);
    list[index] = notebook.insertCell(index, copy);
  } else {
    list[index].setSource(after);
  }
  return inverse;
}

/**
 * @param {Panel} panel
 * @param {Documents} documents
 * @param {FileEdit} edit
 */
async function editFile(panel, documents, { path: relative, before, after }) {
  const { contents } = documents.services;
  const path = PathExt.join(PathExt.dirname(panel.context.localPath), relative);
  if (relative.startsWith("/") || path.startsWith("../")) {
    throw new Error(`${relative} is outside Jupyter's folder, so nothing was changed. Use the spawnfix command.`);
  }
  const widget = documents.findWidget(path, null);
  if (widget?.context.model.dirty) {
    throw new Error(`${path} has unsaved edits, so nothing was changed. Save it, and try again.`);
  }
  if ((await read(contents, path)) !== before) {
    throw new Error(`${path} has been edited since, so nothing was changed.`);
  }
  if (after === null) {
    await contents.delete(path);
    return;
  }
  await contents.save(path, { type: "file", format: "base64", content: after });
  await widget?.context.revert();
}

/**
 * Returns a file in base64, or null if there is none.
 * @param {Documents["services"]["contents"]} contents
 * @param {string} path
 */
async function read(contents, path) {
  try {
    const file = await contents.get(path, { type: "file", format: "base64", content: true });
    return String(file.content).replace(/\s/g, "");
  } catch (error) {
    if (error instanceof ServerConnection.ResponseError && error.response.status === 404) {
      return null;
    }
    throw error;
  }
}
