type Panel = import("@jupyterlab/notebook").NotebookPanel;
type Documents = import("@jupyterlab/docmanager").IDocumentManager;

/** The flags of `%spawnfix`, as `spawnfix.flags.chosen_settings` takes them. */
type Options = Record<string, unknown>;

/** What the browser posts to `spawnfix/proposal?path=NOTEBOOK`. */
interface ProposalRequest {
  notebook: object;
  /** Null if the kernel is busy or absent. */
  kernel: { history: unknown[]; state: string } | null;
  isBusy: boolean;
  options: Options;
}

interface Proposal {
  /** The findings and the diff. The server has escaped the user's text. */
  html: string;
  fix: Fix | null;
  /** A finding has a fix that rests on a guess, and that was left out. */
  hasUnsafe: boolean;
}

interface Fix extends Edits {
  /** The ids of the cells to run afterwards. */
  run: string[];
  /** What has to be done before they can run, as a clause such as "restart the kernel". */
  first: string | null;
}

interface Edits {
  cells: CellEdit[];
  files: FileEdit[];
}

/** A source is null where the cell does not exist. */
interface CellEdit {
  id: string;
  before: string | null;
  after: string | null;
  /** A cell that is added goes below this one, or at the top. */
  above?: string | null;
  /** The rest of a cell that is added. */
  content?: { cell_type: string };
}

/** The contents are in base64, and null where the file does not exist. */
interface FileEdit {
  /** Relative to the notebook's folder. */
  path: string;
  before: string | null;
  after: string | null;
  /** Other notebooks may come to need the file, so an undo leaves it. */
  isShared?: boolean;
}

type SharedModules = Record<string, Record<string, { loaded?: number; get(): Promise<() => any> }>>;

interface Window {
  _JUPYTERLAB: Record<string, { shared: SharedModules; init(shared: SharedModules): void; get(): Promise<unknown> }>;
}
