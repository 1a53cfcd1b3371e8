"""The code that fixes put into users' files. It must run on Python 3.8, and processes/markers.py must recognise it."""

import re
from dataclasses import dataclass

from spawnfix.editing.style import definition_gap, styled
from spawnfix.processes.markers import SETTINGS_KEY
from spawnfix.processes.tensors import uses_torch
from spawnfix.program import Program
from spawnfix.syntax.module import Module
from spawnfix.syntax.scopes import imported_name


@dataclass(frozen=True)
class Snippet:
    imports: tuple[str, ...]
    code: str
    slots: tuple[str, ...] = ()
    """These texts take the place of `$0`, `$1` and so on. They hold the user's own, so nothing in them is changed."""

    def written(self, notebook: Module, renamed: dict[str, str]) -> str:
        """Returns the code in the notebook's style, with other names for those of ours that the notebook uses."""
        code = self.code.strip("\n").replace("\n\n\n", definition_gap(notebook))
        for ours, name in renamed.items():
            code = re.sub(rf"""(?<![\w."'])(?<!import )(?<!from ){ours}(?=[.(:])""", name, code)
        return re.sub(r"\$(\d+)", lambda slot: self.slots[int(slot[1])], styled(notebook, code))


# A process's `_config` is private, but all descendants inherit it, and it is pickled with the process's own arguments
# when that starts: the moment at which a fork would copy. One pickle keeps values that refer to each other together.
SHARE = Snippet(
    ("multiprocessing.reduction", "os", "sys"),
    '''
class share:
    """Gives notebook variables to this module, here and in each process started from now on."""

    def __init__(self, *names, source=None):
        self.names, self.source = names, source or vars(sys.modules["__main__"])
        for deleted in names - self.source.keys():
            globals().pop(deleted, None)
        globals().update(self.current())
        multiprocessing.current_process()._config[f"notebook variables for {__name__}"] = self

    def current(self):
        return {name: self.source[name] for name in self.names if name in self.source}

    def __getstate__(self):
        for name, value in self.current().items():
            try:
                with open(os.devnull, "wb") as nowhere:
                    self.Trial(nowhere).dump(value)
            except Exception as error:
                raise TypeError(f"`{name}` cannot be sent to a new process: {error}") from error
        return self.names, self.current()

    def __setstate__(self, state):
        globals().update(state[1])
        self.__init__(*state[0], source=globals())

    class Trial(multiprocessing.reduction.ForkingPickler):
        """Finds out whether a value can be sent, without giving away its pipes or memory."""

        def reducer_override(self, value):
            if getattr(value, "__module__", None) == "__main__":
                raise TypeError("it holds a function or class of the notebook")
            is_handle = type(value) in self.dispatch_table and not callable(value)
            return (int, ()) if is_handle else NotImplemented


multiprocessing.current_process()._config.pop(f"notebook variables for {__name__}", None)  # from before an edit
''',
)

OWN_TENSORS = Snippet(
    ("multiprocessing.reduction", "pickle", "torch"),
    '''
def _copy_tensors(pickler, value):
    """Gives each new process its own copy of a tensor; torch would let them all write to one."""
    starting = multiprocessing.context.get_spawning_popen()
    if starting and isinstance(value, torch.Tensor) and not value.is_shared():
        return pickle.loads, (pickle.dumps(value),)
    return NotImplemented


multiprocessing.reduction.ForkingPickler.reducer_override = _copy_tensors
''',
)

# The slots take the imports, the expressions that read the settings, and the statements that make them again.
SETTINGS = Snippet(
    ("multiprocessing",),
    f'''
class _Settings:
    """Gives each new process the seeds and library settings of the notebook."""

    def __getstate__(self):
        $0

        return [
            $1
        ]

    def __setstate__(self, state):
        $0

        $2


multiprocessing.current_process()._config["{SETTINGS_KEY}"] = _Settings()
''',
)

# Sending the whole process object by value, in one pickle, also serves a subclass of Process, and keeps the launch's
# arguments and the globals that refer to them together. Its imports are inside, to leave the notebook's names alone.
# A line that ends in a tag is only written where the notebook needs it.
_INHERIT = '''
def inherit(*names):
    """Gives each new process these notebook names, as they are when it starts."""
    import functools  #functools
    import io
    import pickle  #torch
    import subprocess  #install
    import sys
    import weakref  #dispatch
    from importlib.util import find_spec  #install
    from multiprocessing import process, reduction

    if not find_spec("cloudpickle"):  #install
        subprocess.check_call([sys.executable, "-m", "pip", "install", "cloudpickle"])  #install
    import cloudpickle

    notebook = sys.modules["__main__"].__dict__

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, value):
            if value.__class__.__name__ == "_lru_cache_wrapper" and value.__module__ == "__main__":  #cache
                options = value.cache_parameters() if sys.version_info >= (3, 9) else {}  #cache
                return cached, (value.__wrapped__, options)  #cache
            if isinstance(value, functools.cached_property):  # it holds a lock  #property
                return functools.cached_property, (value.func,), {"attrname": value.attrname}  #property
            if isinstance(value, weakref.WeakKeyDictionary):  # singledispatch's cache  #dispatch
                return weakref.WeakKeyDictionary, ()  #dispatch
            tensor = getattr(sys.modules.get("torch"), "Tensor", ())  #torch
            if isinstance(value, tensor) and not value.is_shared():  #torch
                return pickle.loads, (pickle.dumps(value),)  # its own copy, not shared memory  #torch
            handle = reduction.ForkingPickler._extra_reducers.get(value.__class__)  # pipes, shared memory
            return handle(value) if handle and not callable(value) else super().reducer_override(value)

    def cached(function, options):  #cache
        return functools.lru_cache(**options)(function)  #cache
  #cache
    def arrive(values, child):
        sys.modules["__main__"].__dict__.update(values)
        inherit(*names)
        return child

    class Parcel(tuple):
        def __reduce__(self):
            return arrive, tuple(self)

    def dump(item, file):
        values = {name: notebook[name] for name in names if name in notebook}
        try:
            Pickler(file).dump(Parcel((values, item)) if isinstance(item, process.BaseProcess) else item)
        except Exception:
            for name in sorted(values, key=lambda name: callable(values[name])):
                try:
                    Pickler(io.BytesIO()).dump(values[name])
                except Exception as error:
                    raise TypeError(f"`{name}` cannot be sent to a new process: {error}") from error
            raise

    reduction.dump = dump
'''

TORCHRUN = Snippet(
    ("multiprocessing", "os", "pickle", "subprocess", "sys", "tempfile"),
    '''
def torchrun(fn, args=(), nprocs=1):
    """Runs fn(local_rank, *args) under torchrun, and raises an error if a rank fails."""
    config = multiprocessing.current_process()._config
    state = [value for key, value in config.items() if key.startswith("notebook ")]
    with tempfile.TemporaryDirectory() as folder:
        job = os.path.join(folder, "job.pickle")
        with open(job, "wb") as file:
            pickle.dump((state, fn, args), file)
        command = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        command += [f"--nproc_per_node={nprocs}", __file__, job]
        env = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as ranks:
            for line in ranks.stdout:
                print(line, end="")
    if ranks.returncode:
        raise RuntimeError(f"torchrun failed with exit code {ranks.returncode}")


if __name__ == "__main__":
    with open(sys.argv[1], "rb") as _file:
        _, _fn, _args = pickle.load(_file)
    _fn(int(os.environ["LOCAL_RANK"]), *_args)
''',
)


def inherit(program: Program) -> Snippet:
    """Returns the `inherit` function, with only those of its tagged lines that this notebook needs."""
    wanted = {
        "cache": _uses_functools(program, "lru_cache", "cache"),
        "property": _uses_functools(program, "cached_property"),
        "dispatch": _uses_functools(program, "singledispatch", "singledispatchmethod"),
        "torch": uses_torch(program),
        "install": program.target.host is None,
    }
    wanted["functools"] = wanted["cache"] or wanted["property"]
    lines = []
    for line in _INHERIT.split("\n"):
        code, _, tag = line.rpartition("  #")
        if tag not in wanted:
            lines.append(line)
        elif wanted[tag]:
            lines.append(code)
    return Snippet((), "\n".join(lines))


def _uses_functools(program: Program, *words: str) -> bool:
    index = program.index
    names = {imported_name(binding) for binding in index.imports}
    for word in words:
        names.update(map(program.qualified_name, [*index.attributes[word], *index.reads[word]]))
    if any(star.module == "functools" for star in index.star_imports):
        names.update(f"functools.{word}" for word in words if word in index.reads)
    return any(f"functools.{word}" in names for word in words)
