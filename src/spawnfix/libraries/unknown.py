"""The launcher that stands for a library which no table knows, once an error or the user has pointed at its call."""

from dataclasses import dataclass

from spawnfix.libraries.launchers import Launcher

NEVER_LAUNCHING = frozenset(
    {"IPython", "PIL", "cv2", "matplotlib", "numpy", "pandas", "plotly", "rich", "seaborn", "spawnfix_support", "tqdm"}
)
"""A search for the launch passes over the calls of these packages, as over those of the standard library."""
COPIES_OF_MULTIPROCESSING = ("multiprocess/", "billiard/", "loky/")
"""Children that start through these folders are out of the helper's reach."""


@dataclass(frozen=True, kw_only=True, eq=False)
class UnknownLibrary(Launcher):
    """It may send whatever it was given, to its children as they start or through a pool's queue."""

    label: str = "a library"
    symptom: str = "an error or a hang"
    pickles_under_fork: bool = True
    forms_group: bool = False
    uses_multiprocessing: bool = True
