"""Settings from `[tool.spawnfix]`, and the one check for options wherever they come from."""

import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from spawnfix.libraries.own_launchers import PICKLERS, START_METHODS
from spawnfix.settings import ModuleStyle, OwnLauncher, Platform, Settings, Strategy
from spawnfix.triggers import TRIGGERS

_Choice = TypeVar("_Choice", bound=StrEnum)


class ConfigError(Exception):
    """An option is wrong. The message says where it was given, and what would be right."""


@dataclass(frozen=True)
class Config:
    settings: Settings
    exclude: tuple[str, ...] = ()
    root: Path | None = None
    """This is the folder of the pyproject.toml, where the `exclude` patterns start."""


class Configs:
    """Finds each folder's configuration, reading every pyproject.toml once. Make a new one to see edits."""

    def __init__(self, overrides: Mapping[str, Any] | None = None) -> None:
        """The overrides come from `parse_options`, and win over every file."""
        self._overrides = overrides or {}
        self._known: dict[Path, Config] = {}

    def of(self, folder: Path) -> Config:
        """Returns the configuration in the nearest pyproject.toml that has one, in this folder or above it."""
        folder = Path(os.path.abspath(folder))
        if folder not in self._known:
            self._known[folder] = self._find(folder)
        return self._known[folder]

    def _find(self, folder: Path) -> Config:
        config = _read_config(folder / "pyproject.toml")
        if config is None and folder.parent != folder:
            return self.of(folder.parent)
        config = config or Config(Settings())
        return replace(config, settings=replace(config.settings, **self._overrides))


def parse_options(options: Mapping[str, object], *, where: str = "") -> dict[str, Any]:
    """Turns plain values, keyed as in pyproject.toml, into fields of `Settings`. None means not given."""
    fields = {}
    for key, value in options.items():
        if key not in _PARSERS:
            raise ConfigError(where + unknown_name_message("key", key, [*_PARSERS, "exclude"]))
        if value is not None:
            try:
                fields[key.replace("-", "_")] = _PARSERS[key](value)
            except ConfigError as error:
                raise ConfigError(f"{where}{key}: {error}") from None
    return fields


def parse_names(value: object, *, where: str = "") -> tuple[str, ...]:
    """Returns the names to send. They belong to one run, so pyproject.toml has no key for them."""
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(item, str) for item in items):
        raise ConfigError(f"{where}send: expected a list of names, not {value!r}")
    names = tuple(dict.fromkeys(name.strip() for item in items for name in item.split(",")))
    for name in names:
        if not name.isidentifier():
            raise ConfigError(f"{where}send: expected the name of a global, not {name!r}")
    return names


def unknown_name_message(kind: str, name: str, known: Iterable[str]) -> str:
    """Says that the name is unknown, and offers the nearest right name, or else all of them."""
    from difflib import get_close_matches

    names = list(known)
    nearest = get_close_matches(name.lower(), names, n=1)
    if name and not nearest:
        nearest = [longer for longer in names if name in longer]
    if nearest:
        return f"unknown {kind} {name!r}. Did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}. Choose from: {', '.join(names)}."


def _read_config(path: Path) -> Config | None:
    if not os.path.isfile(path):
        return None
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
    # This also spares templates of pyproject.toml, which are often no valid TOML.
    if b"spawnfix" not in data:
        return None
    import tomllib

    try:
        tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path}: not valid TOML: {error}") from None
    if not isinstance(tools, dict) or "spawnfix" not in tools:
        return None
    table = tools["spawnfix"]
    where = f"{path}: [tool.spawnfix] "
    if not isinstance(table, dict):
        raise ConfigError(f"{where}must be a table")
    exclude = table.pop("exclude", [])
    if not isinstance(exclude, list) or not all(isinstance(pattern, str) for pattern in exclude):
        raise ConfigError(f"{where}exclude: expected a list of strings, not {exclude!r}")
    return Config(Settings(**parse_options(table, where=where)), tuple(exclude), path.parent)


def _parse_switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ConfigError(f"expected true or false, not {value!r}")
    return value


def parse_choice(choices: type[_Choice], value: object) -> _Choice:
    try:
        return choices(str(value))
    except ValueError:
        raise ConfigError(unknown_name_message("value", str(value), [str(choice) for choice in choices])) from None


def _parse_version(value: object) -> tuple[int, int]:
    if isinstance(value, str) and (match := re.fullmatch(r"3\.([0-9]{1,2})(\.[0-9]+)?", value)):
        return 3, int(match[1])
    raise ConfigError(f'expected a version such as "3.12", not {value!r}')


def _parse_rules(value: object) -> frozenset[str]:
    items = [value] if isinstance(value, str) else value
    if not isinstance(items, list | tuple | set | frozenset) or not all(isinstance(item, str) for item in items):
        raise ConfigError(f"expected a list of rule names, not {value!r}")
    names = frozenset(name.strip() for name in ",".join(items).split(",")) - {""}
    if wrong := names - TRIGGERS.keys():
        raise ConfigError(unknown_name_message("rule", min(wrong), TRIGGERS))
    return names


def _parse_selection(value: object) -> frozenset[str]:
    names = _parse_rules(value)
    if not names:
        # An unset shell variable must not turn the check into one that always passes.
        raise ConfigError("no rule is named. Leave the option out to run them all.")
    return names


def _parse_launchers(value: object) -> tuple[OwnLauncher, ...]:
    if not isinstance(value, list) or not all(isinstance(table, dict) for table in value):
        raise ConfigError("expected tables, each under [[tool.spawnfix.launchers]]")
    return tuple(map(_parse_launcher, value))


def _parse_launcher(table: dict[str, object]) -> OwnLauncher:
    name = table.get("name")
    if not isinstance(name, str) or "." not in name or not all(word.isidentifier() for word in name.split(".")):
        raise ConfigError(f'expected a name such as "somelib.run_all", not {name!r}')
    fields: dict[str, Any] = {}
    for key, value in table.items():
        if key not in _LAUNCHER_KEYS:
            raise ConfigError(f"{name}: {unknown_name_message('key', key, _LAUNCHER_KEYS)}")
        try:
            fields[key.replace("-", "_")] = _LAUNCHER_KEYS[key](value)
        except ConfigError as error:
            raise ConfigError(f"{name}: {key}: {error}") from None
    if "count" not in fields and (fields.get("idle_counts") or fields.get("idle_by_default")):
        raise ConfigError(f"{name}: it can only be idle if `count` names a parameter")
    return OwnLauncher(**fields)


def _parse_parameter(value: object) -> str:
    if not isinstance(value, str) or not value.isidentifier():
        raise ConfigError(f"expected the name of a parameter, not {value!r}")
    return value


def _parse_count(value: object) -> int:
    if type(value) is not int:
        raise ConfigError(f"expected a whole number, not {value!r}")
    return value


def _parse_list(parse_item: Callable[[object], object], value: object) -> tuple[object, ...]:
    if not isinstance(value, list):
        raise ConfigError(f"expected a list, not {value!r}")
    return tuple(map(parse_item, value))


def _parse_word(words: Iterable[str], value: object) -> str:
    if str(value) not in words:
        raise ConfigError(unknown_name_message("value", str(value), words))
    return str(value)


_LAUNCHER_KEYS: dict[str, Callable[[object], object]] = {
    "name": str,
    **dict.fromkeys(("parameters", "calls", "sends"), partial(_parse_list, _parse_parameter)),
    **dict.fromkeys(("items", "count", "start-method-parameter"), _parse_parameter),
    **dict.fromkeys(("idle-by-default", "pickles-under-fork"), _parse_switch),
    "idle-counts": partial(_parse_list, _parse_count),
    "pickler": partial(_parse_word, PICKLERS),
    "start-method": partial(_parse_word, START_METHODS),
}
_PARSERS: dict[str, Callable[[object], object]] = {
    "unsafe-fixes": _parse_switch,
    "strategy": partial(parse_choice, Strategy),
    "module-style": partial(parse_choice, ModuleStyle),
    "platform": partial(parse_choice, Platform),
    "python-version": _parse_version,
    "select": _parse_selection,
    "ignore": _parse_rules,
    "launchers": _parse_launchers,
}
