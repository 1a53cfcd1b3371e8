"""Settings from `[tool.spawnfix]`, and the one check for options wherever they come from."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

from spawnfix.settings import ModuleStyle, Platform, Settings, Strategy
from spawnfix.triggers import TRIGGERS


class ConfigError(Exception):
    """An option is wrong. The message says where it was given, and what would be right."""


@dataclass(frozen=True)
class Config:
    settings: Settings
    exclude: tuple[str, ...] = ()
    root: Path | None = None
    """The folder of the pyproject.toml, where the `exclude` patterns start."""


class Configs:
    """Finds each folder's configuration, reading every pyproject.toml once. Make a new one to see edits."""

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        """The overrides come from `parse_options`, and win over every file."""
        self._overrides = overrides or {}
        self._known: dict[Path, Config] = {}

    def of(self, folder: Path) -> Config:
        """From the nearest pyproject.toml with a `[tool.spawnfix]` table, in this folder or above it."""
        folder = Path(os.path.abspath(folder))
        if folder not in self._known:
            config = _read(folder / "pyproject.toml")
            if config is None and folder.parent != folder:
                self._known[folder] = self.of(folder.parent)
            else:
                config = config or Config(Settings())
                self._known[folder] = replace(config, settings=replace(config.settings, **self._overrides))
        return self._known[folder]


def parse_options(options: Mapping[str, object], *, where: str = "") -> dict[str, Any]:
    """Turns plain values, keyed as in pyproject.toml, into fields of `Settings`. None means not given."""
    fields = {}
    for key, value in options.items():
        if key not in _PARSERS:
            raise ConfigError(where + unknown("key", key, [*_PARSERS, "exclude"]))
        if value is not None:
            try:
                fields[key.replace("-", "_")] = _PARSERS[key](value)
            except ConfigError as error:
                raise ConfigError(f"{where}{key}: {error}") from None
    return fields


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest right name, or else all of them."""
    from difflib import get_close_matches

    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1) or [each for each in names if name and name in each]
    advice = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
    return f"unknown {kind} {name!r}. {advice}"


def _read(path: Path) -> Config | None:
    try:
        data = path.read_bytes() if os.path.isfile(path) else b""
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    # Also spares templates of pyproject.toml, which are often no valid TOML.
    if b"spawnfix" not in data:
        return None
    import tomllib

    try:
        tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    if not isinstance(tools, dict) or "spawnfix" not in tools:
        return None
    table, where = tools["spawnfix"], f"{path}: [tool.spawnfix] "
    if not isinstance(table, dict):
        raise ConfigError(f"{where}must be a table")
    exclude = table.pop("exclude", [])
    if not isinstance(exclude, list) or not all(isinstance(pattern, str) for pattern in exclude):
        raise ConfigError(f"{where}exclude: expected a list of strings, not {exclude!r}")
    return Config(Settings(**parse_options(table, where=where)), tuple(exclude), path.parent)


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ConfigError(f"expected true or false, not {value!r}")
    return value


def _choice(choices: type[StrEnum], value: object) -> StrEnum:
    try:
        return choices(str(value))
    except ValueError:
        raise ConfigError(unknown("value", str(value), map(str, choices))) from None


def _version(value: object) -> tuple[int, int]:
    match = re.fullmatch(r"3\.([0-9]{1,2})(\.[0-9]+)?", value) if isinstance(value, str) else None
    if not match:
        raise ConfigError(f'expected a version such as "3.12", not {value!r}')
    return 3, int(match[1])


def _rules(value: object) -> frozenset[str]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set | frozenset) or not all(isinstance(item, str) for item in items):
        raise ConfigError(f"expected a list of rule names, not {value!r}")
    names = frozenset(name.strip() for item in items for name in item.split(",")) - {""}
    if wrong := names - TRIGGERS.keys():
        raise ConfigError(unknown("rule", min(wrong), TRIGGERS))
    return names


def _selection(value: object) -> frozenset[str]:
    # An unset shell variable must not turn the check into one that always passes.
    if not (names := _rules(value)):
        raise ConfigError("no rule is named. Leave the option out to run them all.")
    return names


_PARSERS: dict[str, Callable[[object], object]] = {
    "unsafe-fixes": _switch,
    "strategy": partial(_choice, Strategy),
    "module-style": partial(_choice, ModuleStyle),
    "platform": partial(_choice, Platform),
    "python-version": _version,
    "select": _selection,
    "ignore": _rules,
}
