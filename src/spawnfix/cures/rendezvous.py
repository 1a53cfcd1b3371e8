"""Makes the ranks of a launch meet where torchrun tells them to.

torchrun already listens at its own address, and no rank opens another. Ranks that go elsewhere wait for half an hour.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from spawnfix.cures.remedy import BlockedError, Blocker
from spawnfix.documents.edits import Edit
from spawnfix.editing.expressions import detached, operand
from spawnfix.editing.imports import spelling
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import replace
from spawnfix.editing.style import indent_unit, literal
from spawnfix.libraries.state import RENDEZVOUS_VARIABLES
from spawnfix.processes.counts import option_default
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.order import precedes
from spawnfix.semantics.values import entries
from spawnfix.syntax.conditions import UNKNOWN
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.guards import is_main_only
from spawnfix.syntax.module import Module, module_of
from spawnfix.syntax.nodes import (
    argument,
    arguments,
    called_name,
    function_of,
    inside,
    parent,
    reading_order,
    statement_of,
    text,
    walk,
    where,
)

_URL_TAKERS = ("init_process_group", "init_distributed", "TensorPipeRpcBackendOptions", "InitProcessGroupKwargs")
_NEED_NO_PORT = ("env://", "file:", "xla://")


@dataclass(frozen=True)
class Override:
    """One place at which a rank would replace the value that torchrun has given a variable."""

    variable: str
    node: ast.expr
    """This is the item that is assigned, the call that sets it, or the `os.environ` before a `|=`."""
    value: ast.expr | None


def address_edits(program: Program, launch: Launch) -> list[Edit]:
    """Returns the edits after which the ranks take address, port, rank and world size from torchrun.

    There are none if `address_blocker` finds something.
    """
    plan = _plan(program, launch)
    return [] if isinstance(plan, Blocker) else list(plan)


def address_blocker(program: Program, launch: Launch) -> Blocker | None:
    """Returns an address that no edit can make yield to torchrun's."""
    plan = _plan(program, launch)
    return plan if isinstance(plan, Blocker) else None


@fact
def _plan(program: Program, launch: Launch) -> list[Edit] | Blocker:
    by_statement: dict[ast.stmt, list[Override]] = {}
    for override in overrides(program, launch):
        by_statement.setdefault(statement_of(override.node), []).append(override)
    edits = []
    try:
        _refuse_own_store(program, launch)
        _refuse_removal(program, launch)
        for statement, group in by_statement.items():
            edits += _yielding(program, statement, group)
        for url in own_urls(program, launch):
            edits += _from_environment(program, url)
    except BlockedError as error:
        return error.blocker
    return list(dict.fromkeys(edits))


def _blocked(program: Program, node: ast.AST, what: str, advice: str) -> BlockedError:
    place = where(node, program.index.statements[0])
    return BlockedError(Blocker(f"The ranks would miss torchrun's address, because {what} ({place})", advice=advice))


def _is_editable(program: Program, node: ast.AST) -> bool:
    """Other programs may rely on a neighbour as it is."""
    module = module_of(node)
    return module is program.main or module in program.project.own_modules


# What the ranks run


def modules_run(program: Program, launch: Launch) -> list[Module]:
    """Returns the program's own module, and the user's other modules in which the children run code."""
    modules = [program.main]
    for graph in launch.children:
        modules += map(module_of, graph.functions)
    return list(dict.fromkeys(modules))


def group_set_ups(program: Program, launch: Launch) -> list[ast.Call]:
    """Returns the children's calls of `init_process_group`."""
    found: list[ast.Call] = []
    for module in modules_run(program, launch):
        calls = program.calls_to("torch.distributed.init_process_group", module=module)
        found += filter(launch.children_run, calls)
    return found


def _modules_with(program: Program, launch: Launch, word: str) -> list[Module]:
    return list(dict.fromkeys([*modules_run(program, launch), *program.modules_naming(word)]))


def _ranks_run(program: Program, launch: Launch, node: ast.AST) -> bool:
    return launch.children_run(node) or _runs_before_worker(program, launch, node)


def _runs_before_worker(program: Program, launch: Launch, node: ast.AST) -> bool:
    """Each rank runs all of a script. Of a notebook's code, it only imports modules."""
    if not program.in_kernel:
        return bool(launch.routes_before(node))
    module = module_of(node)
    if module.in_kernel or function_of(node) or is_main_only(node):
        return False
    return module in modules_run(program, launch)


def _refuse_own_store(program: Program, launch: Launch) -> None:
    for module in _modules_with(program, launch, "TCPStore"):
        for call in program.calls_to("torch.distributed.TCPStore", module=module):
            if _ranks_run(program, launch, call):
                raise _blocked(program, call, "they make a `TCPStore` of their own", "join without a store")


def _refuse_removal(program: Program, launch: Launch) -> None:
    joins = []
    for set_up in group_set_ups(program, launch):
        joins += launch.child_routes(set_up)
    for variable in RENDEZVOUS_VARIABLES:
        for module in _modules_with(program, launch, variable):
            for removal in program.environment_removals(variable, module):
                is_early = any(precedes(route, join) for route in launch.child_routes(removal) for join in joins)
                if is_early or _runs_before_worker(program, launch, removal):
                    raise _blocked(program, removal, f"`{variable}` is removed", "delete that line")


# Variables


@fact
def overrides(program: Program, launch: Launch) -> list[Override]:
    """Returns the places at which the ranks would replace a variable of torchrun's, in reading order."""
    found = []
    for variable in RENDEZVOUS_VARIABLES:
        for module in _modules_with(program, launch, variable):
            for override in _overrides_in(program, module, variable):
                if _ranks_run(program, launch, override.node) and not _keeps_value(program, override):
                    found.append(override)
    return sorted(found, key=lambda override: reading_order(override.node))


def _overrides_in(program: Program, module: Module, variable: str) -> Iterator[Override]:
    for write in program.environment_writes(variable, module):
        if not write.only_if_unset and not isinstance(write.value, str):
            yield Override(variable, write.node, write.value)
    for store in module.index.stores:
        merge = parent(store)
        if isinstance(merge, ast.AugAssign) and program.qualified_name(store) == "os.environ":
            for value in entries(program, merge.value, variable):
                yield Override(variable, store, value)


def _keeps_value(program: Program, override: Override) -> bool:
    """Tells whether the value is the variable's own, as in `os.environ["RANK"] = os.getenv("RANK", "0")`."""
    if override.value is None:
        return False
    reads = program.environment_reads(override.variable, module_of(override.value))
    return override.value in reads


def _yielding(program: Program, statement: ast.stmt, group: list[Override]) -> list[Edit]:
    """Returns the edits after which a statement leaves alone those variables that are set already."""
    node, variable = group[0].node, group[0].variable
    advice = "use `os.environ.setdefault` there"
    if not _is_editable(program, node):
        raise _blocked(program, node, f"another file sets `{variable}`", advice)
    environ = _environ_at(program, node)
    if environ is None:
        return []  # `putenv` alone does not change `os.environ`, which is what torch reads.

    if pairs := _only_pairs(program, statement):
        calls = [f"{environ}.setdefault({key}, {detached(value)})" for key, value in pairs]
        separator = f"\n{indent_of(statement)}" if stands_alone(statement) else "; "
        return [replace(statement, separator.join(calls))]
    if _sets_nothing_else(program, statement) and stands_alone(statement):
        return [_unless_set(statement, variable, environ)]
    edits = _with_lookups(program, group, environ)
    if edits is None:
        raise _blocked(program, node, f"`{variable}` is set together with other things", advice)
    return edits


def _environ_at(program: Program, node: ast.expr) -> str | None:
    """Returns how the code at an override spells `os.environ`."""
    for inner in walk(node):
        if isinstance(inner, ast.Name | ast.Attribute) and program.qualified_name(inner) == "os.environ":
            return text(inner)
    return spelling("os.environ", node)


def _is_torchruns_key(program: Program, key: ast.expr | None) -> bool:
    return key is not None and all(each.value in RENDEZVOUS_VARIABLES for each in program.strings(key))


def _is_torchruns_item(program: Program, target: ast.expr) -> bool:
    match target:
        case ast.Subscript(value=owner, slice=key):
            return program.qualified_name(owner) == "os.environ" and _is_torchruns_key(program, key)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return all(_is_torchruns_item(program, item) for item in items)
    return False


def _only_pairs(program: Program, statement: ast.stmt) -> list[tuple[str, ast.expr]]:
    """Returns each key's text with its value, if the statement writes out torchrun's variables and nothing else."""
    pairs: list[tuple[str, ast.expr]] = []
    if not _sets_nothing_else(program, statement):
        return pairs
    match statement:
        case ast.Assign(targets=[ast.Subscript(slice=key)], value=value):
            pairs.append((text(key), value))
        case ast.AnnAssign(target=ast.Subscript(slice=key), value=ast.expr() as value):
            pairs.append((text(key), value))
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            for target, value in zip(targets, values, strict=False):
                if not isinstance(target, ast.Subscript) or isinstance(value, ast.Starred):
                    return []
                pairs.append((text(target.slice), value))
        case ast.Expr(value=ast.Call(args=[key, value])):
            pairs.append((text(key), value))
    return pairs


def _sets_nothing_else(program: Program, statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets=targets):
            return all(_is_torchruns_item(program, target) for target in targets)
        case ast.AnnAssign(target=target):
            return _is_torchruns_item(program, target)
        case ast.Expr(value=ast.Call(func=func, args=[key, _])) if program.qualified_name(func) == "os.putenv":
            return _is_torchruns_key(program, key)
        case ast.Expr(value=ast.Call() as call) if program.qualified_name(call.func) == "os.environ.update":
            return _has_only_torchruns_keys(program, call)
    return False


def _has_only_torchruns_keys(program: Program, update: ast.Call) -> bool:
    if any(keyword.arg not in RENDEZVOUS_VARIABLES for keyword in update.keywords):
        return False
    for table in update.args:
        if not isinstance(table, ast.Dict) or not all(_is_torchruns_key(program, key) for key in table.keys):
            return False
    return True


def _unless_set(statement: ast.stmt, variable: str, environ: str) -> Edit:
    """One test serves for all the variables, since torchrun sets them all."""
    module = module_of(statement)
    indent = indent_of(statement)
    body = indented(indent + text(statement), indent_unit(module))
    return replace(statement, f"if {literal(module, variable)} not in {environ}:\n{body}")


def _with_lookups(program: Program, group: list[Override], environ: str) -> list[Edit] | None:
    """Makes each value the fallback of its variable, in a statement that does more. Returns None if it cannot."""
    module = module_of(group[0].node)
    inline: dict[ast.expr, str] = {}
    in_tables: dict[ast.expr, dict[str, None]] = {}
    for override in group:
        value, variable = override.value, override.variable
        if value is None:
            return None
        if inside(value, statement_of(override.node)):
            if inline.setdefault(value, variable) != variable:
                return None
            continue
        tables = [table for table in _tables_of(override.node) if entries(program, table, variable)]
        if not tables:
            return None
        in_tables.setdefault(tables[-1], {})[variable] = None
    if any(inside(value, table) for value in inline for table in in_tables):
        return None

    edits = []
    for value, variable in inline.items():
        edits.append(replace(value, f"{environ}.get({literal(module, variable)}, {text(value)})"))
    for table, variables in in_tables.items():
        edits.append(_with_own_entries(table, list(variables), environ))
    return edits


def _tables_of(node: ast.expr) -> list[ast.expr]:
    """Returns what an `update` or a `|=` merges into the environment."""
    if isinstance(node, ast.Call):
        return arguments(node)
    merge = parent(node)
    return [merge.value] if isinstance(merge, ast.AugAssign) else []


def _with_own_entries(table: ast.expr, variables: list[str], environ: str) -> Edit:
    """Edits the use of a table that is made elsewhere, since that may be before torchrun starts, or for others too."""
    items = [f"**{operand(table)}"]
    for variable in variables:
        key = literal(module_of(table), variable)
        if isinstance(table, ast.Name | ast.Attribute):
            items.append(f"{key}: {environ}.get({key}, {text(table)}.get({key}))")
        else:
            items.append(f"{key}: {environ}[{key}]")
    return replace(table, "{" + ", ".join(items) + "}")


# URLs


@fact
def own_urls(program: Program, launch: Launch) -> list[ast.expr]:
    """Returns each `init_method` of the children that is or may be a `tcp://` URL."""
    found = []
    for node in launch.child_nodes:
        for url in _init_methods_in(program, node):
            if launch.children_run(node) and _may_be_tcp(program, url):
                found.append(url)
    return list(dict.fromkeys(found))


def _init_methods_in(program: Program, node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Call() if _takes_url(program, node):
            position = 1 if _library_word(program, node) == "init_process_group" else None
            if url := argument(node, "init_method", position):
                return [url]
            found = []
            for keyword in node.keywords:
                if keyword.arg is None:
                    found += entries(program, keyword.value, "init_method")
            return found
        case ast.Assign(targets=[ast.Attribute(attr="init_method", value=owner)]):
            if any(isinstance(made, ast.Call) and _takes_url(program, made) for made in program.origins(owner)):
                return [node.value]
    return []


def _library_word(program: Program, call: ast.Call) -> str:
    return program.qualified_name(call.func).rpartition(".")[2] or called_name(call)


def _takes_url(program: Program, call: ast.Call) -> bool:
    return _library_word(program, call) in _URL_TAKERS and not program.code_behind(call.func)


def _may_be_tcp(program: Program, url: ast.expr) -> bool:
    """What cannot be worked out counts, since `env://` is right under torchrun in any case."""
    for origin in program.origins(url) or [url]:
        given = option_default(program, origin)
        if given is UNKNOWN:
            given = program.constant(origin)
        if given is None:
            continue
        starts = [given] if isinstance(given, str) else [each.prefix for each in program.strings(origin)]
        if not all(each.startswith(_NEED_NO_PORT) for each in starts):
            return True
    return False


def _from_environment(program: Program, url: ast.expr) -> list[Edit]:
    places = [_where_written(url)]
    if not _is_editable(program, url):
        # The program may be the one that hands the URL to its neighbour.
        values = program.values(url)
        places = [origin for origin in values.origins if _is_own_url(program, origin)]
        if not places or len(places) < len(values.origins) or not values.is_complete:
            raise _blocked(program, url, "another file gives them a URL", 'pass `init_method="env://"` there')
    return [replace(place, literal(module_of(place), "env://")) for place in places]


def _is_own_url(program: Program, origin: ast.AST) -> bool:
    return isinstance(origin, ast.Constant | ast.JoinedStr | ast.BinOp) and _is_editable(program, origin)


def _where_written(url: ast.expr) -> ast.AST:
    """Returns the value of a local variable that serves only as this URL, so that none is left unused."""
    function = function_of(url)
    if not isinstance(url, ast.Name) or function is None:
        return url
    reads = [read for read in module_of(url).index.reads[url.id] if inside(read, function)]
    match resolve(url):
        case [binding] if reads == [url] and binding.scope.function is function:
            statement = binding.statement
            if isinstance(statement, ast.Assign) and statement.targets == [binding.node]:
                return statement.value
    return url
