"""All launchers, by the ways in which they are looked up."""

from collections.abc import Iterable
from functools import cache

from spawnfix.libraries.launcher_rows import pools, pytorch, science, standard, training
from spawnfix.libraries.launchers import Launcher, Pickler
from spawnfix.libraries.own_launchers import row_for
from spawnfix.settings import OwnLauncher


class LauncherTable:
    def __init__(self, rows: Iterable[Launcher]) -> None:
        """Of several rows for one call, the first that fits is taken."""
        self.rows = tuple(rows)
        self.by_name: dict[str, list[Launcher]] = {}
        for row in self.rows:
            for name in row.names:
                self.by_name.setdefault(name, []).append(row)
        self.packages: dict[str, set[str]] = {}
        """These are the packages that have a launcher whose name ends in each word."""
        for name in self.by_name:
            self.packages.setdefault(name.rpartition(".")[2], set()).add(name.partition(".")[0])
        self.last_words = frozenset(self.packages)
        self.search_words = tuple(dict.fromkeys(word for row in self.rows for word in row.search_words))
        """A file in a folder is read only if it holds one of these."""

    def names_called_in(self, text: str) -> set[str]:
        """Returns the words by which code in this text may name a launcher, a context or the start method."""
        found: set[str] = set()
        present = {word for word in self.search_words if word in text}
        for row in self.rows if present else ():
            if not present.isdisjoint(row.search_words):
                found.update(name.rpartition(".")[2] for name in row.names)
                found.update(row.methods, ("get_context", "set_start_method") if row.context_modules else ())
                # A library's loader that is known only by its count says too little to be worth following.
                if row.known_by_count and row.pickler is not Pickler.UNSEEN and row.count and row.count[0]:
                    found.add(row.count[0])
        return found


LAUNCHERS = (*standard.ROWS, *pytorch.ROWS, *pools.ROWS, *training.ROWS, *science.ROWS)
ON_CONTEXT = {row.label: row for row in reversed(LAUNCHERS) if row.context_modules}
"""These are the launchers that are attributes of a context, by that attribute."""
TASKS = standard.EXECUTOR_TASKS | standard.POOL_TASKS
"""These are the methods that give a pool or a pool of threads work, by their name."""


def launcher_table(own: tuple[OwnLauncher, ...] = ()) -> LauncherTable:
    """Returns the table with a project's own rows, which win."""
    return _table(own)


@cache
def _table(own: tuple[OwnLauncher, ...]) -> LauncherTable:
    return LauncherTable((*map(row_for, own), *LAUNCHERS))


SEARCH_WORDS = launcher_table().search_words
