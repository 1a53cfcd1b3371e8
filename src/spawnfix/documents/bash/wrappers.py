"""Programs that only start another one, such as `env`, `nohup`, `uv run` and `srun`."""

import re
from collections.abc import Sequence

from spawnfix.documents.bash.values import HOLE, Value

SHELLS = frozenset({"bash", "sh", "zsh", "dash"})
PYTHON = re.compile(r"i?python[\d.]*(?:\.exe)?")

_HERE = frozenset(
    {"env", "nohup", "time", "exec", "sudo", "command", "timeout", "nice", "taskset", "numactl", "stdbuf", "setsid"}
)
_WITH_VERB = dict.fromkeys(("uv", "poetry", "pdm", "pipenv", "pixi", "hatch", "conda", "mamba", "micromamba"), "run")
_WITH_VERB["nsys"] = "profile"
_ELSEWHERE = frozenset(
    {"srun", "sbatch", "salloc", "qsub", "bsub", "jsrun", "aprun", "mpirun", "mpiexec", "horovodrun", "ssh", "pdsh"}
    | {"docker", "podman", "singularity", "apptainer", "kubectl", "gcloud"}
)
_RUNS_CODE = SHELLS | _HERE | _WITH_VERB.keys() | {"torchrun", "accelerate", "accelerate-launch", "deepspeed"}
_TAKES_NAME = frozenset({"-n", "--name", "--with", "--extra", "--group", "-e", "--environment", "--python", "-J"})
_NO_PROGRAM = re.compile(rf"-|\d|\w+=|{HOLE}$")


def program_name(word: Value) -> str:
    return word.text.rpartition("/")[2]


def unwrapped(words: Sequence[Value]) -> tuple[tuple[Value, ...], str]:
    """Returns the words from the real program on, and the name of a wrapper that runs it on other machines, or ""."""
    carrier = ""
    while words:
        name, rest = program_name(words[0]), words[1:]
        if name in _ELSEWHERE:
            carrier = carrier or name
            words = rest[next((position for position, word in enumerate(rest) if _runs_code(word)), len(rest)) :]
        elif name in _WITH_VERB and rest and rest[0].text == _WITH_VERB[name]:
            words = _after_options(rest[1:])
        elif name in _HERE and not (name == "command" and rest and rest[0].text in ("-v", "-V")):
            words = _after_options(rest)
        else:
            break
    return tuple(words), carrier


def _runs_code(word: Value) -> bool:
    name = program_name(word)
    return name in _RUNS_CODE or PYTHON.fullmatch(name) is not None


def _after_options(words: Sequence[Value]) -> Sequence[Value]:
    previous = ""
    for position, word in enumerate(words):
        may_be_value = previous.startswith("-") and "=" not in previous and previous != "--"
        is_value = previous in _TAKES_NAME or (may_be_value and not _runs_code(word))
        is_python = word.text == HOLE and [each.text for each in words[position + 1 : position + 2]] == ["-m"]
        if is_python or not (is_value or _NO_PROGRAM.match(word.text)):
            return words[position:]
        previous = word.text
    return ()
