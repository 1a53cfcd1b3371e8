"""All launchers, by the ways in which they are looked up."""

from collections.abc import Iterable
from functools import cache

from spawnfix.libraries.launcher_rows import pools, pytorch, science, standard, training
from spawnfix.libraries.launchers import Launcher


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


LAUNCHERS = (*standard.ROWS, *pytorch.ROWS, *pools.ROWS, *training.ROWS, *science.ROWS)
ON_CONTEXT = {row.label: row for row in reversed(LAUNCHERS) if row.context_modules}
"""These are the launchers that are attributes of a context, by that attribute."""
TASKS = standard.EXECUTOR_TASKS | standard.POOL_TASKS
"""These are the methods that give a pool or a pool of threads work, by their name."""


@cache
def launcher_table(own_rows: tuple[Launcher, ...] = ()) -> LauncherTable:
    """Returns the table with a project's own rows, which win."""
    return LauncherTable((*own_rows, *LAUNCHERS))


SEARCH_WORDS = launcher_table().search_words
