// The one action: show the fix, apply it, and say what to run.
import { edit } from "./editing.js";
import { Dialog, Notification, NotebookActions, ServerConnection, showDialog, URLExt, Widget } from "./lab.js";
import { askKernel, pathOf, snapshot } from "./reading.js";

export const TO_RUN = "spawnfix-to-run";
const APPLY = "Apply";
const APPLY_AND_RUN = "Apply and run";
const INTERRUPT_AND_RUN = "Apply, interrupt and run";
const UNSAFE = "Include unsafe fixes";
const POLL_MS = 500;

/**
 * Returns the edits that take the fix back, and the fix itself, or null if none was applied.
 * @param {Panel} panel
 * @param {Documents} documents
 * @param {Options} options
 * @returns {Promise<{fix: Fix, undo: Edits, runsNow: boolean, isBusy: boolean} | null>}
 */
export async function reviewAndApply(panel, documents, options) {
  const waiting = Notification.emit("spawnfix is reading the notebook", "in-progress", { autoClose: false });
  const { proposal, cells, isBusy } = await propose(panel, documents, options).finally(() => Notification.dismiss(waiting));
  const choice = await review(proposal, isBusy);
  if (choice === UNSAFE) {
    return reviewAndApply(panel, documents, { ...options, unsafe_fixes: true });
  }
  if (!proposal.fix || ![APPLY, APPLY_AND_RUN, INTERRUPT_AND_RUN].includes(choice)) {
    return null;
  }
  if (cells !== cellsOf(panel)) {
    throw new Error("The notebook has been edited since spawnfix read it, so nothing was changed. Try again.");
  }
  return { fix: proposal.fix, undo: await edit(panel, documents, proposal.fix), runsNow: choice !== APPLY, isBusy };
}

/**
 * @param {Panel} panel
 * @param {Documents} documents
 * @param {Options} options
 */
async function propose(panel, documents, options) {
  await panel.context.ready;
  const kernel = await askKernel(panel);
  const isBusy = !kernel && panel.sessionContext.session?.kernel?.status === "busy";
  const cells = cellsOf(panel);
  /** @type {ProposalRequest} */
  const request = { notebook: snapshot(panel), kernel, isBusy, options };
  const settings = documents.services.serverSettings;
  const query = URLExt.objectToQueryString({ path: pathOf(panel) });
  const url = URLExt.join(settings.baseUrl, "spawnfix", "proposal") + query;
  const response = await ServerConnection.makeRequest(url, { method: "POST", body: JSON.stringify(request) }, settings);
  if (response.ok) {
    return { proposal: /** @type {Proposal} */ (await response.json()), cells, isBusy };
  }
  const { message } = await response.json().catch(() => ({}));
  throw new Error(message ?? "The Jupyter server has not loaded spawnfix. Restart the server, and not just the kernel.");
}

/**
 * Returns a text that differs once any cell is edited, added, moved or deleted.
 * @param {Panel} panel
 */
function cellsOf(panel) {
  return JSON.stringify(panel.context.model.sharedModel.cells.map((cell) => [cell.id, cell.source]));
}

/**
 * Returns the label of the button that the user chooses.
 * @param {Proposal} proposal
 * @param {boolean} isBusy
 */
async function review({ html, fix, hasUnsafe }, isBusy) {
  const body = new Widget();
  body.addClass("spawnfix-review");
  body.node.innerHTML = html;
  const buttons = [Dialog.cancelButton({ label: fix ? "Cancel" : "Close" })];
  if (hasUnsafe) {
    buttons.push(Dialog.warnButton({ label: UNSAFE }));
  }
  if (fix && !fix.first) {
    buttons.push(Dialog.okButton({ label: isBusy ? INTERRUPT_AND_RUN : APPLY_AND_RUN }));
  }
  if (fix) {
    buttons.push(Dialog.okButton({ label: APPLY }));
  }
  const result = await showDialog({ title: "spawnfix", body, buttons, defaultButton: fix ? buttons.length - 1 : 0 });
  return result.button.label;
}

/**
 * Marks the cells to run, and takes the mark off all others.
 * @param {Panel} panel
 * @param {string[]} ids
 */
export function mark(panel, ids) {
  for (const cell of panel.content.widgets) {
    cell.toggleClass(TO_RUN, ids.includes(cell.model.id));
  }
}

/**
 * @param {Panel} panel
 * @param {string[]} ids
 * @param {boolean} interrupts
 */
export async function run(panel, ids, interrupts) {
  const kernel = panel.sessionContext.session?.kernel;
  if (interrupts && kernel?.status === "busy") {
    await kernel.interrupt();
    // The kernel drops the cells that are waiting when the interrupted one fails.
    do {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    } while (kernel.status === "busy" && !kernel.isDisposed);
  }
  const cells = panel.content.widgets.filter((cell) => ids.includes(cell.model.id));
  await NotebookActions.runCells(panel.content, cells, panel.sessionContext);
}
