"""What to say about an error or a name that has led to no finding."""

from collections.abc import Iterator, Sequence

from spawnfix.config import ConfigError
from spawnfix.documents.evidence import read_evidence
from spawnfix.findings import Fit

_SEND = "name the function or class that the children need with --send NAME"


def expect_names_to_exist(names: Sequence[str], fits: Sequence[Fit]) -> None:
    for name in names:
        if not any(name in fit.bound for fit in fits):
            raise ConfigError(f"--send: the checked code has no global function, class or variable named {name!r}")


def evidence_notes(error: str | None, names: Sequence[str], fits: Sequence[Fit]) -> Iterator[str]:
    for name in names:
        if not any(name in fit.sent for fit in fits):
            yield (
                f"--send {name}: no call into an unknown library can reach it, or the children have it already. "
                "Give the traceback with --error, or see --launches and --platform"
            )
    if error is None or any(fit.explains_error for fit in fits):
        return
    if not read_evidence(error).failures:
        yield f"the error text shows no failure of a child process. Give all that the run printed, or {_SEND}"
    elif not any(fit.has_error for fit in fits):
        yield "the error text fits nothing in the checked code: it is about another file, or its line has changed since"
    else:
        yield (
            "the error text fits the checked code, but nothing there is found to fail that way now. "
            f"If it still does, say where it runs with --platform, or {_SEND}"
        )
