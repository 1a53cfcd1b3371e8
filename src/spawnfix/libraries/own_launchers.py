"""The rows that a project adds to the table, in the few terms that its configuration has."""

from dataclasses import dataclass

from spawnfix.libraries.launchers import Launcher, Parameter, Pickler

PICKLERS = {
    "pickle": Pickler.PICKLE,
    "dill": Pickler.BY_VALUE,
    "cloudpickle": Pickler.CLOUDPICKLE,
    "nothing": Pickler.NOTHING,
}
START_METHODS = ("default", "spawn", "forkserver", "fork")


@dataclass(frozen=True)
class OwnLauncher:
    """Unlike a `Launcher`, it compares by value, so equal settings share one table in every process."""

    name: str
    parameters: tuple[str, ...] = ()
    """These can be given by position, in this order."""
    calls: tuple[str, ...] = ()
    sends: tuple[str, ...] = ()
    items: str | None = None
    count: str | None = None
    idle_counts: tuple[int, ...] = ()
    idle_by_default: bool = False
    pickler: str = "pickle"
    pickles_under_fork: bool = False
    start_method: str = "default"
    start_method_parameter: str | None = None

    @property
    def row(self) -> Launcher:
        return Launcher(
            label=self.name.rpartition(".")[2],
            names=(self.name,),
            functions=tuple(map(self._parameter, self.calls)),
            objects=tuple(map(self._parameter, self.sends)),
            iterable=self._parameter(self.items) if self.items else None,
            maps=True,
            adds_arguments=True,
            count=self._parameter(self.count) if self.count else None,
            idle_counts=(*self.idle_counts, *([None] if self.idle_by_default else [])),
            pickler=PICKLERS[self.pickler],
            pickles_under_fork=self.pickles_under_fork,
            method=None if self.start_method == "default" else self.start_method,
            method_argument=self._parameter(self.start_method_parameter) if self.start_method_parameter else None,
            forms_group=False,
        )

    def _parameter(self, name: str) -> Parameter:
        return name, self.parameters.index(name) if name in self.parameters else None
