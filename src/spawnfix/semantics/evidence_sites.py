"""The calls into unknown libraries that start processes, as an error or the user's `--send` shows.

Evidence only adds a launch. What its children lack, and the cure, follow as for any other.
"""

import ast
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from spawnfix.documents.evidence import Evidence, Failure, Kind, read_evidence, saved_evidence
from spawnfix.libraries.containers import CLASS_FACTORIES
from spawnfix.libraries.launchers import Pickler
from spawnfix.libraries.unknown import COPIES_OF_MULTIPROCESSING, UnknownLibrary
from spawnfix.project.entry import Entry
from spawnfix.semantics.contents import contents
from spawnfix.semantics.failing_lines import FailingLine, failing_lines
from spawnfix.semantics.launcher_calls import LauncherCall
from spawnfix.semantics.library_calls import (
    calls_reaching,
    global_names,
    is_same_library,
    makers_of,
    moment_at,
    names_given,
    names_within_reach,
    packages_called,
    receiver_of,
    unknown_packages,
    values_given,
)
from spawnfix.semantics.names import qualified_name
from spawnfix.semantics.values import code_behind, constant, origins
from spawnfix.syntax.closures import is_local
from spawnfix.syntax.functions import is_decorator
from spawnfix.syntax.guards import guard_of
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    Code,
    Definition,
    ancestors,
    arguments,
    called_name,
    end,
    name_of,
    source_of,
    start,
    text,
)

_PLAIN_CALLEE = re.compile(r"[\w.]{1,40}")


@dataclass(frozen=True)
class Proof:
    """What is known of one call that starts processes."""

    row: UnknownLibrary
    names: tuple[str, ...] = ()
    """Its children need these globals. Each is the program's own."""
    local_code: tuple[Code, ...] = ()
    """It has tried to pickle this."""
    is_placed: bool = True
    """A traceback shows this very call. Otherwise the call was only searched for."""


Proofs = dict[ast.Call, Proof]
Known = Mapping[ast.Call, LauncherCall]
"""These are the calls of known launchers, and the tasks for their pools, each with its launch."""


def proven_launches(entry: Entry, known: Known) -> Proofs:
    """Returns the calls in the entry's own module that evidence shows to launch, and that no known launch explains."""
    followed = {call: site for call, site in known.items() if _is_followed(site)}
    found: Proofs = {}
    for evidence, cell in _all_evidence(entry):
        _add(found, _Case(entry, evidence, cell, followed).proofs())
    for name in entry.settings.send:
        if _is_own_global(entry, name) and not _is_sent_by(entry, name, followed):
            _add(found, _searched(entry, calls_reaching(entry, name), Proof(UnknownLibrary(method="spawn"), (name,))))
    for call, proof in list(found.items()):
        later = [other for other in _calls_like(entry, call) if other not in found]
        found |= dict.fromkeys(later, replace(proof, names=(), local_code=()))
    return {call: _labelled(call, proof) for call, proof in found.items() if call not in followed}


def has_evidence(entry: Entry) -> bool:
    return bool(entry.settings.send) or any(evidence.failures for evidence, _ in _all_evidence(entry))


def _is_followed(site: LauncherCall) -> bool:
    return site.launcher.pickler is not Pickler.UNSEEN or bool(site.launcher.strategies)


def _all_evidence(entry: Entry) -> Iterator[tuple[Evidence, int | None]]:
    """Yields what the user has given, and each saved error with its cell."""
    if entry.settings.error:
        yield read_evidence(entry.settings.error), None
    if entry.main in entry.project.own_modules and (saved := saved_evidence(entry.project.document)):
        # A saved error may be older than the line that makes the children fork.
        settings = [value for call in entry.main.index.calls["set_start_method"] for value in arguments(call)]
        if not any(constant(entry, value) == "fork" for value in settings):
            yield from ((evidence, cell) for cell, evidence in saved.items())


def _add(found: Proofs, more: Proofs) -> None:
    for call, proof in more.items():
        if old := found.get(call):
            names = tuple(dict.fromkeys([*old.names, *proof.names]))
            row = old.row if old.row.method else proof.row
            proof = Proof(row, names, (*old.local_code, *proof.local_code), old.is_placed and proof.is_placed)
        found[call] = proof


def _labelled(call: ast.Call, proof: Proof) -> Proof:
    callee = text(call.func)
    return replace(proof, row=replace(proof.row, label=callee)) if _PLAIN_CALLEE.fullmatch(callee) else proof


class _Case:
    """One text, held against one entry."""

    def __init__(self, entry: Entry, evidence: Evidence, cell: int | None, known: Known) -> None:
        self._entry = entry
        self._evidence = evidence
        self._cell = cell if entry.in_kernel else None
        self._known = known
        self._failures = [failure for failure in evidence.failures if self._still_fits(failure)]

    def proofs(self) -> Proofs:
        entry, failures = self._entry, self._failures
        if not failures:
            return {}
        lines = failing_lines(entry, self._evidence) or self._timed_lines()
        if any(map(self._is_explained, lines)) or (self._evidence.shows_launching_line and not lines):
            return {}
        names = [failure.name for failure in failures if failure.kind in (Kind.MISSING, Kind.UNDEFINED)]
        proof = Proof(self._row(), tuple(dict.fromkeys(names)))
        found: Proofs = {}
        for call in (call for line in lines for call in self._library_calls(line)):
            if any(failure.kind is not Kind.LOST for failure in failures) or self._is_given_code(call):
                found[call] = replace(proof, local_code=self._local_code_sent(call))
        for name in names:
            is_reached = any(name in names_within_reach(entry, call) for call in found)
            if not is_reached and not _is_sent_by(entry, name, self._known):
                calls = [call for call in calls_reaching(entry, name) if lines or self._is_in_failed_cell(call)]
                _add(found, _searched(entry, calls, replace(proof, names=(name,))))
        return found

    def _timed_lines(self) -> list[FailingLine]:
        """Under `%%time`, a frame has no text. The call is then known by its cell, and by what it enters."""
        found = []
        is_cell_known = self._entry.in_kernel and (self._cell is not None or self._evidence.quoted_cell)
        for stack in self._evidence.stacks if is_cell_known else ():
            for number, frame in enumerate(stack[:-1], 1):
                if frame.file in ("<timed exec>", "<timed eval>"):
                    calls = self._entry.main.index.calls[stack[number].function]
                    found.append(FailingLine([*filter(self._is_in_failed_cell, calls)], stack[number:]))
        return [line for line in found if line.nodes]

    def _still_fits(self, failure: Failure) -> bool:
        """Tells whether the program, as it is now, has what the failure names."""
        entry = self._entry
        if failure.in_kernel not in (None, entry.in_kernel):
            return False
        if failure.script and failure.script != (entry.main.path and entry.main.path.name):
            return False
        bindings = entry.main.index.globals.all(failure.name)
        match failure.kind:
            case Kind.MISSING:
                return bool(bindings) and _is_definition(entry, bindings[-1].node, bindings[-1].value)
            case Kind.UNDEFINED:
                return bool(bindings) and all(each.is_outer_write or guard_of(each.node) for each in bindings)
            case Kind.LOST:
                method = entry.project.document.hints.start_method or entry.target.default_method
                starts_afresh = method != "fork" or entry.main.mentions("set_start_method")
                # Children that have said why they failed leave nothing to guess.
                return starts_afresh and len(self._evidence.failures) == 1
        return True

    def _row(self) -> UnknownLibrary:
        """A pool pickles its tasks under fork too, and a child can die of anything. All else takes a fresh child."""
        evidence, kinds = self._evidence, {failure.kind for failure in self._failures}
        fails_to_start = kinds == {Kind.UNPICKLABLE} and evidence.fails_at_start
        is_afresh = fails_to_start or evidence.shows_spawned_worker or bool(kinds - {Kind.UNPICKLABLE, Kind.LOST})
        return UnknownLibrary(
            method="spawn" if is_afresh else None,
            pickles_under_fork=not fails_to_start,
            uses_multiprocessing=not evidence.passes_through(*COPIES_OF_MULTIPROCESSING),
        )

    def _is_explained(self, line: FailingLine) -> bool:
        """Tells whether the line makes or uses a launch that the rules follow, here or in the user's other modules."""
        entry = self._entry
        neighbours = {module.path.name for module in entry.project.on_the_way(entry.main) if module.path}
        if any(frame.file_name in neighbours and "-packages" not in (frame.file or "") for frame in line.below):
            return True
        known = {call for call, site in self._known.items() if site.starts_processes}
        if not known:
            return False
        held = known.intersection([*line.nodes, *contents(entry, line.nodes).possible])
        calls = self._library_calls(line)
        if not calls:
            return bool(held)
        receivers = filter(None, (receiver_of(entry, call) for call in calls))
        if not known.isdisjoint([*line.nodes, *(origin for value in receivers for origin in origins(entry, value))]):
            return True
        # Out of the rules' sight, a library may give a known pool its tasks, or set a known loader going.
        is_about_start = any(failure.kind is Kind.BOOTSTRAP for failure in self._failures)
        return not is_about_start and any(not self._known[call].launcher.tasks for call in held)

    def _library_calls(self, line: FailingLine) -> list[ast.Call]:
        """Returns the call by which the line has entered a library, once for each place where that line stands."""
        entry = self._entry
        entered = [frame.function for frame in line.below]
        is_in_library = not all(frame.is_standard for frame in line.below)

        def may_be_it(call: ast.Call) -> bool:
            packages = packages_called(entry, call)
            if packages and packages <= sys.stdlib_module_names:
                return False
            own = [code for code in code_behind(entry, call.func) if module_of(code) is entry.main]
            if any(not isinstance(code, ast.ClassDef) for code in own):
                return False
            return is_in_library or bool(unknown_packages(entry, call))

        def likeliness(call: ast.Call) -> tuple[bool, ...]:
            is_unknown = bool(unknown_packages(entry, call))
            return is_unknown and called_name(call) in entered, self._is_given_code(call), is_unknown

        calls = [node for node in line.nodes if isinstance(node, ast.Call) and may_be_it(node)]
        if not any(unknown_packages(entry, call) for call in calls):
            # A loop or a `with` may have set an object going that an earlier line has made.
            made = [origin for node in line.nodes if isinstance(node, ast.Name) for origin in origins(entry, node)]
            own = [each for each in made if isinstance(each, ast.Call) and module_of(each) is entry.main]
            calls += [each for each in own if is_in_library and unknown_packages(entry, each)]
        best = max(calls, key=likeliness, default=None)
        return [call for call in dict.fromkeys(calls) if best and text(call) == text(best)]

    def _is_given_code(self, call: ast.Call) -> bool:
        entry = self._entry
        return bool(contents(entry, values_given(entry, call), moment_at(call)).code)

    def _is_in_failed_cell(self, call: ast.Call) -> bool:
        quoted = self._evidence.quoted_cell
        if quoted and not self._evidence.starting_frames:
            return all(line.strip() in quoted for line in source_of(call).text.strip().split("\n"))
        return self._cell in (None, source_of(call).cell)

    def _local_code_sent(self, call: ast.Call) -> tuple[Code, ...]:
        """The error names only the first that pickle has met. A lambda's name fits all that its function has."""
        entry = self._entry
        wanted = {failure.name for failure in self._failures if failure.kind is Kind.UNPICKLABLE}
        if not wanted:
            return ()
        local = [code for code in entry.main.index.inner if isinstance(code, Code) and is_local(code)]
        named = [code for code in local if _qualified(code) in wanted]
        given = [value for each in (call, *makers_of(entry, call)) for value in values_given(entry, each)]
        held = contents(entry, given, moment_at(call))
        found = [code for code in named if code in held.possible] or (named if len(named) == 1 else [])
        return tuple(code for code in local if code in found or (found and code in held.certain))


def _qualified(code: Code) -> str:
    """Returns the `__qualname__` of some code."""
    name = "<lambda>" if isinstance(code, ast.Lambda) else code.name
    for outer in ancestors(code):
        if isinstance(outer, Code):
            outer_name = "<lambda>" if isinstance(outer, ast.Lambda) else name_of(outer)
            name = f"{outer_name}.{name}" if isinstance(outer, ast.ClassDef) else f"{outer_name}.<locals>.{name}"
    return name


def _is_definition(entry: Entry, node: ast.AST, value: ast.expr | None) -> bool:
    """Tells whether pickle would look for this under the name of `__main__`, perhaps after `work = timed(work)`."""
    if isinstance(value, ast.Call) and qualified_name(entry, value.func) in CLASS_FACTORIES:
        return True
    return isinstance(node, Definition) or bool(value and global_names(entry, [*contents(entry, [value]).code]))


def _is_own_global(entry: Entry, name: str) -> bool:
    return any(binding.kind != "import" for binding in entry.main.index.globals.all(name))


def _is_sent_by(entry: Entry, name: str, known: Known) -> bool:
    """Tells whether a known launch, or a task for its pool, is given the global."""
    return any(site.starts_processes and name in names_given(entry, call) for call, site in known.items())


def _searched(entry: Entry, calls: list[ast.Call], proof: Proof) -> Proofs:
    """Picks the first of the calls that can reach a name. If that only makes an object, the calls on it launch."""
    for first in calls:
        users = [call for call in calls if first in makers_of(entry, call)]
        is_construction = called_name(first)[:1].isupper()
        if not (is_construction and users):
            made = set(makers_of(entry, first))
            others = [call for call in calls if call not in made and made.intersection(makers_of(entry, call))]
            return dict.fromkeys([first, *others], replace(proof, is_placed=False))
    return {}


def _calls_like(entry: Entry, call: ast.Call) -> list[ast.Call]:
    """Returns the later calls of the same function or method. The run never came to them, and they will fail too."""
    later = [other for other in entry.main.index.calls[called_name(call)] if start(other) > end(call)]
    return [other for other in later if not is_decorator(other) and is_same_library(entry, other, call)]
