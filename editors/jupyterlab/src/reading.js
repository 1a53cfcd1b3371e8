// Reads the open notebook, with its unsaved edits, and asks its kernel what it has run.
import { PathExt } from "./lab.js";

const LONGEST_TEXT = 20_000;
const WAIT_FOR_KERNEL_MS = 2000;
// The user's variables may hide builtins, so this is evaluated among none of them.
// The keys are fields of `spawnfix.live.notebook.Kernel`.
const KERNEL_STATE = `__import__("builtins").eval("""__import__("json").dumps({
  "variables": [str(name) for name in shell.user_ns],
  "iterators": [str(name) for name, value in list(shell.user_ns.items()) if issubclass(type(value), abc.Iterator)],
  "start_method": __import__("multiprocessing").get_start_method(allow_none=True),
  "python_version": sys.version_info[:2],
  "has_cloudpickle": __import__("importlib.util").util.find_spec("cloudpickle") is not None,
  "has_lost_streams": any(each is None or getattr(each, "closed", False) for each in (sys.stdout, sys.stderr)),
  "first_folder": shell.starting_dir,
})""", {"shell": get_ipython(), "sys": __import__("sys"), "abc": __import__("collections.abc").abc})`;

/**
 * Returns the notebook as JSON. Of its outputs, only those that may show an error are kept.
 * @param {Panel} panel
 */
export function snapshot(panel) {
  const notebook = panel.context.model.sharedModel;
  const cells = notebook.cells.map((cell, index) => {
    const { id, cell_type, metadata, source } = cell;
    if (cell.cell_type !== "code") {
      return { id, cell_type, metadata, source: source.slice(0, LONGEST_TEXT) };
    }
    const { outputs, execution_count } = /** @type {import("@jupyter/ydoc").ISharedCodeCell} */ (cell);
    const model = /** @type {import("@jupyterlab/cells").ICodeCellModel} */ (panel.context.model.cells.get(index));
    const errors = outputs.flatMap(errorIn);
    return { id, cell_type, metadata, source, outputs: errors, execution_count, isEdited: model.isDirty };
  });
  const { kernelspec, language_info } = notebook.getMetadata();
  return { nbformat: 4, nbformat_minor: 5, metadata: { kernelspec, language_info }, cells };
}

/** @param {import("@jupyterlab/nbformat").IOutput} output */
function errorIn(output) {
  if (output.output_type !== "stream") {
    return output.output_type === "error" ? [output] : [];
  }
  const text = [output.text].flat().join("");
  const start = text.indexOf("Traceback (most recent call last)");
  return start < 0 ? [] : [{ ...output, text: text.slice(start, start + LONGEST_TEXT) }];
}

/**
 * Returns the notebook's path. spawnfix knows a notebook by its ending, which jupytext's lack.
 * @param {Panel} panel
 */
export function pathOf(panel) {
  const path = panel.context.localPath;
  return path.endsWith(".ipynb") ? path : `${path}.ipynb`;
}

/**
 * Returns null if no Python kernel answers in time, as when it waits for workers that never start.
 * @param {Panel} panel
 * @returns {Promise<ProposalRequest["kernel"]>}
 */
export function askKernel(panel) {
  return Promise.race([answers(panel), new Promise((resolve) => setTimeout(resolve, WAIT_FOR_KERNEL_MS, null))]);
}

/** @param {Panel} panel */
async function answers(panel) {
  const kernel = pythonKernel(panel);
  if (!kernel) {
    return null;
  }
  const request = { code: "", silent: true, stop_on_error: false, user_expressions: { state: KERNEL_STATE } };
  const replies = await Promise.all([
    kernel.requestHistory({ output: false, raw: true, hist_access_type: "range", session: 0, start: 0, stop: 2 ** 31 }),
    kernel.requestExecute(request).done,
  ]).catch(() => []);
  const [past, present] = replies.map((reply) => /** @type {any} */ (reply.content));
  const state = present?.user_expressions?.state?.data?.["text/plain"];
  return past?.history && state ? { history: past.history, state } : null;
}

/**
 * Gives the kernel the notebook, just ahead of a cell that calls `%spawnfix`. See `spawnfix/magic/jupyterlab.py`.
 * @param {Panel} panel
 * @param {string} cell
 * @param {string[]} others The paths of the other notebooks that are open or have a kernel.
 */
export function sendToMagic(panel, cell, others) {
  const kernel = pythonKernel(panel);
  const folder = PathExt.dirname(panel.context.localPath);
  kernel?.requestExecute(
    {
      code: 'get_ipython().meta["spawnfix notebook"] = get_ipython().parent_header["metadata"]',
      silent: true,
      stop_on_error: false,
    },
    true,
    /** @type {any} */ ({
      client: kernel.clientId,
      cell,
      name: PathExt.basename(pathOf(panel)),
      notebook: snapshot(panel),
      others: others.map((other) => PathExt.relative(folder, other)),
    }),
  );
}

/** @param {Panel} panel */
function pythonKernel(panel) {
  const isPython = panel.context.model.defaultKernelLanguage === "python";
  return isPython ? panel.sessionContext.session?.kernel : null;
}
