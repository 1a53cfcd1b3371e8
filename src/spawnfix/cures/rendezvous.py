"""Makes the ranks of a launch meet where torchrun tells them to.

torchrun already listens at its own address, and no rank opens another. Ranks that go elsewhere wait for half an hour.
"""

import ast

from spawnfix.cures.rank_settings import (
    Override,
    group_set_ups,
    modules_with,
    overrides,
    own_urls,
    ranks_run,
    runs_before_worker,
)
from spawnfix.cures.remedy import BlockedError, Blocker
from spawnfix.cures.yielding import yielding
from spawnfix.documents.edits import Edit
from spawnfix.editing.statements import replace
from spawnfix.editing.style import literal
from spawnfix.libraries.state import RENDEZVOUS_VARIABLES
from spawnfix.processes.launches import Launch
from spawnfix.program import Program
from spawnfix.semantics.order import precedes
from spawnfix.syntax.facts import fact
from spawnfix.syntax.flow import resolve
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import (
    function_of,
    inside,
    statement_of,
    where,
)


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
    place = where(node)
    return BlockedError(Blocker(f"The ranks would miss torchrun's address, because {what} ({place})", advice=advice))


def _is_editable(program: Program, node: ast.AST) -> bool:
    """Other programs may rely on a neighbour as it is."""
    module = module_of(node)
    return module is program.main or module in program.project.own_modules


def _yielding(program: Program, statement: ast.stmt, group: list[Override]) -> list[Edit]:
    node, variable = group[0].node, group[0].variable
    advice = "use `os.environ.setdefault` there"
    if not _is_editable(program, node):
        raise _blocked(program, node, f"another file sets `{variable}`", advice)
    edits = yielding(program, statement, group)
    if edits is None:
        raise _blocked(program, node, f"`{variable}` is set together with other things", advice)
    return edits


def _refuse_own_store(program: Program, launch: Launch) -> None:
    for module in modules_with(program, launch, "TCPStore"):
        for call in program.calls_to("torch.distributed.TCPStore", module=module):
            if ranks_run(program, launch, call):
                raise _blocked(program, call, "they make a `TCPStore` of their own", "join without a store")


def _refuse_removal(program: Program, launch: Launch) -> None:
    joins = []
    for set_up in group_set_ups(program, launch):
        joins += launch.child_routes(set_up)
    for variable in RENDEZVOUS_VARIABLES:
        for module in modules_with(program, launch, variable):
            for removal in program.environment_removals(variable, module):
                is_early = any(precedes(route, join) for route in launch.child_routes(removal) for join in joins)
                if is_early or runs_before_worker(program, launch, removal):
                    raise _blocked(program, removal, f"`{variable}` is removed", "delete that line")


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
