"""What tqdm's progress bars are in a notebook."""

TEXT_TWINS = {"tqdm": "tqdm", "tqdm_notebook": "tqdm", "trange": "trange", "tnrange": "trange"}
"""This gives the text bar that does the work of each bar, by last word."""
WIDGETS = frozenset(
    {"tqdm.tqdm_notebook", "tqdm.tnrange"}
    | {f"tqdm.notebook.{word}" for word in TEXT_TWINS}
    | {f"tqdm._tqdm_notebook.{word}" for word in TEXT_TWINS}
)
"""These bars are always widgets."""
AUTOMATIC = frozenset({"tqdm.auto.tqdm", "tqdm.auto.trange", "tqdm.autonotebook.tqdm", "tqdm.autonotebook.trange"})
"""These bars are widgets in a kernel and in its forks, and text anywhere else."""

DRAWING_METHODS = frozenset({"pandas", "wrapattr"})
"""These methods of a bar's class draw a bar, which `write` and the others do not."""
WIDGET_ATTRIBUTES = ("container", "disp")
WIDGET_OPTIONS = frozenset({"display", "gui"})
