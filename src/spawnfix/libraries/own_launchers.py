"""The rows that a project adds to the table, in the few terms that its configuration has."""

from spawnfix.libraries.launchers import Launcher, Parameter, Pickler
from spawnfix.settings import OwnLauncher

PICKLERS = {
    "pickle": Pickler.PICKLE,
    "dill": Pickler.BY_VALUE,
    "cloudpickle": Pickler.CLOUDPICKLE,
    "nothing": Pickler.NOTHING,
}
START_METHODS = ("default", "spawn", "forkserver", "fork")


def row_for(own: OwnLauncher) -> Launcher:
    def parameter(name: str) -> Parameter:
        return name, own.parameters.index(name) if name in own.parameters else None

    return Launcher(
        label=own.name.rpartition(".")[2],
        names=(own.name,),
        functions=tuple(map(parameter, own.calls)),
        objects=tuple(map(parameter, own.sends)),
        iterable=parameter(own.items) if own.items else None,
        maps=True,
        adds_arguments=True,
        count=parameter(own.count) if own.count else None,
        idle_counts=(*own.idle_counts, *([None] if own.idle_by_default else [])),
        pickler=PICKLERS[own.pickler],
        pickles_under_fork=own.pickles_under_fork,
        method=None if own.start_method == "default" else own.start_method,
        method_argument=parameter(own.start_method_parameter) if own.start_method_parameter else None,
        forms_group=False,
    )
