// The parts of JupyterLab that the extension uses. They are the running application's own copies.

/** @param {string} name */
async function shared(name) {
  const versions = Object.values(window._JUPYTERLAB.spawnfix.shared[name]);
  const factory = await (versions.find((version) => version.loaded) ?? versions[0]).get();
  return factory();
}

/** @type {typeof import("@jupyterlab/apputils")} */
export const { Dialog, ICommandPalette, Notification, showDialog, showErrorMessage } = await shared("@jupyterlab/apputils");
/** @type {typeof import("@jupyterlab/coreutils")} */
export const { PathExt, URLExt } = await shared("@jupyterlab/coreutils");
/** @type {typeof import("@jupyterlab/docmanager")} */
export const { IDocumentManager } = await shared("@jupyterlab/docmanager");
/** @type {typeof import("@jupyterlab/notebook")} */
export const { INotebookTracker, NotebookActions } = await shared("@jupyterlab/notebook");
/** @type {typeof import("@jupyterlab/services")} */
export const { ServerConnection } = await shared("@jupyterlab/services");
/** @type {typeof import("@jupyterlab/ui-components")} */
export const { ToolbarButton } = await shared("@jupyterlab/ui-components");
/** @type {typeof import("@lumino/widgets")} */
export const { Widget } = await shared("@lumino/widgets");
