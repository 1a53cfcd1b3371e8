// The ways to start the action: a toolbar button, two commands, the hint's button, and `%spawnfix --fix`.
import { edit } from "./editing.js";
import { mark, reviewAndApply, run, TO_RUN } from "./fixing.js";
import * as lab from "./lab.js";
import { sendToMagic } from "./reading.js";

const LABEL = "Fix processes";

/** @type {import("@jupyterlab/application").JupyterFrontEndPlugin<void>} */
export const plugin = {
  id: "spawnfix:plugin",
  description: "Fixes what breaks when the open notebook starts processes.",
  autoStart: true,
  requires: [lab.INotebookTracker, lab.IDocumentManager],
  optional: [lab.ICommandPalette],
  activate,
};

/** The fix of one open notebook. */
class Fixer {
  isAtWork = false;
  /** @type {Edits[]} */
  undos = [];
  notification = "";

  /**
   * @param {Panel} panel
   * @param {Documents} documents
   */
  constructor(panel, documents) {
    this.panel = panel;
    this.documents = documents;
  }

  /** @param {Options} options */
  fix(options = {}) {
    return this.alone(async () => {
      const applied = await reviewAndApply(this.panel, this.documents, options);
      if (!applied) {
        return;
      }
      const { fix, undo, runsNow, isBusy } = applied;
      this.undos.push(undo);
      mark(this.panel, fix.run);
      const runThem = () => void run(this.panel, fix.run, isBusy);
      const actions = [{ label: "Undo", callback: () => void this.undo() }];
      if (runsNow) {
        runThem();
        this.notify("Fixed. The cells that the fix needs are running. Save the notebook.", actions);
      } else if (fix.first) {
        this.notify(`Fixed. Save the notebook, ${fix.first}, and run the cells marked "run".`, actions);
      } else {
        actions.unshift({ label: isBusy ? "Interrupt and run them" : "Run them", callback: runThem });
        this.notify('Fixed. Run the cells marked "run", and save the notebook.', actions);
      }
    });
  }

  undo() {
    return this.alone(async () => {
      const edits = this.undos.at(-1);
      if (edits) {
        await edit(this.panel, this.documents, edits);
        this.undos.pop();
        mark(this.panel, []);
        this.notify("The fix is undone. Save the notebook if you had saved it with the fix.", []);
      }
    });
  }

  /**
   * Does one thing at a time, and shows what goes wrong.
   * @param {() => Promise<void>} work
   */
  async alone(work) {
    if (this.isAtWork) {
      return;
    }
    this.isAtWork = true;
    try {
      await work();
    } catch (error) {
      void lab.showErrorMessage("spawnfix", error instanceof Error ? error.message : String(error));
    } finally {
      this.isAtWork = false;
    }
  }

  /**
   * @param {string} message
   * @param {import("@jupyterlab/apputils").Notification.IAction[]} actions
   */
  notify(message, actions) {
    if (this.notification) {
      lab.Notification.dismiss(this.notification);
    }
    this.notification = lab.Notification.success(message, { actions, autoClose: actions.length ? false : 5000 });
  }
}

/**
 * @param {import("@jupyterlab/application").JupyterFrontEnd} app
 * @param {import("@jupyterlab/notebook").INotebookTracker} notebooks
 * @param {Documents} documents
 * @param {import("@jupyterlab/apputils").ICommandPalette | null} palette
 */
function activate(app, notebooks, documents, palette) {
  const style = Object.assign(document.createElement("link"), { rel: "stylesheet" });
  style.href = new URL("style.css", import.meta.url).href;
  document.head.append(style);

  /** @type {WeakMap<Panel, Fixer>} */
  const fixers = new WeakMap();
  /** @param {Panel} panel */
  const adopt = (panel) => fixers.set(panel, connect(new Fixer(panel, documents)));
  notebooks.forEach(adopt);
  notebooks.widgetAdded.connect((_, panel) => adopt(panel));

  const current = () => notebooks.currentWidget && fixers.get(notebooks.currentWidget);
  app.commands.addCommand("spawnfix:fix", {
    label: LABEL,
    isEnabled: () => Boolean(current()),
    execute: () => current()?.fix(),
  });
  app.commands.addCommand("spawnfix:undo", {
    label: "Undo the last spawnfix fix",
    isEnabled: () => Boolean(current()?.undos.length),
    execute: () => current()?.undo(),
  });
  for (const command of ["spawnfix:fix", "spawnfix:undo"]) {
    palette?.addItem({ command, category: "spawnfix" });
  }

  lab.NotebookActions.executionScheduled.connect((_, { notebook, cell }) => {
    cell.removeClass(TO_RUN);
    const panel = notebooks.find((each) => each.content === notebook);
    if (panel && cell.model.sharedModel.source.includes("%spawnfix")) {
      const open = notebooks.filter(() => true).map((each) => each.context.localPath);
      const running = [...app.serviceManager.sessions.running()].map((session) => session.path);
      const others = [...open, ...running].filter((path) => path !== panel.context.localPath);
      sendToMagic(panel, cell.model.id, others);
    }
  });
}

/** @param {Fixer} fixer */
function connect(fixer) {
  const { panel } = fixer;
  const tooltip = "spawnfix: find what breaks when this notebook starts processes, and review the fix";
  const button = new lab.ToolbarButton({ label: LABEL, tooltip, onClick: () => void fixer.fix() });
  if (!panel.toolbar.insertAfter("cellType", "spawnfix", button)) {
    panel.toolbar.addItem("spawnfix", button);
  }
  panel.node.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.matches("button.spawnfix-fix")) {
      void fixer.fix();
    }
  });
  panel.sessionContext.iopubMessage.connect(({ session }, message) => {
    const options = /** @type {any} */ (message.content).transient?.spawnfix;
    const sender = /** @type {any} */ (message.parent_header).session;
    // Another tab or view may be connected to the same kernel.
    if (options && sender === session?.kernel?.clientId && panel.isVisible) {
      void fixer.fix(options);
    }
  });
  return fixer;
}
