"""Computes an answer once, and keeps it with the cell, module or entry that it is about."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar


class _Subject(Protocol):
    facts: dict[Hashable, Any]


_S = TypeVar("_S", bound=_Subject)
_P = ParamSpec("_P")
_T = TypeVar("_T")
_MISSING = object()


def fact(compute: Callable[Concatenate[_S, _P], _T]) -> Callable[Concatenate[_S, _P], _T]:
    """Caches a function's result on its first argument. All callers share the result, so none may change it."""

    @wraps(compute)
    def remembered(subject: _S, /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
        key = (compute, args, *kwargs.items()) if kwargs else (compute, args)
        result: _T = subject.facts.get(key, _MISSING)
        if result is _MISSING:
            result = subject.facts[key] = compute(subject, *args, **kwargs)
        return result

    return remembered
