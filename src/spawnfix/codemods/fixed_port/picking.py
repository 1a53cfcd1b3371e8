"""The edits by which the parent picks a free port before each launch."""

import ast

from spawnfix.codemods.fixed_port.anchors import is_in_block_of
from spawnfix.codemods.fixed_port.giving_way import give_way, is_whole_statement, with_port
from spawnfix.codemods.fixed_port.groups import Group
from spawnfix.codemods.fixed_port.outsiders import starts_program
from spawnfix.codemods.fixed_port.rendezvous import JOINERS, PORT, Origin
from spawnfix.cures.helper import inherit_steps
from spawnfix.documents.edits import Edit, Step
from spawnfix.editing.calls import set_argument
from spawnfix.editing.imports import as_one_block, refer_to
from spawnfix.editing.indentation import indented
from spawnfix.editing.lines import indent_of, stands_alone
from spawnfix.editing.statements import define_before, insert_before, remove, replace
from spawnfix.editing.style import free_name, indent_unit, literal, styled
from spawnfix.processes.markers import is_free_port
from spawnfix.program import Program
from spawnfix.syntax.flow import always_bound, loops_around
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import block_of, function_of, inside, start, statement_of, top_statement

_INLINE = 'with {server}(("", 0)) as {sock}:  # pick a free port for the ranks'
_FUNCTION = """\
def {name}():
    with {server}(("", 0)) as sock:
        return sock.getsockname()[1]"""


def pick_ports(program: Program, groups: list[Group]) -> list[Step]:
    steps: list[Step] = [*_Rewrite(program, groups).all_edits()]
    behind_server = [group.launch for group in groups if _server_may_be_running(program, group)]
    if behind_server and any(_travels_in_environment(group, groups) for group in groups):
        # A fork server keeps the environment of its first start, and the helper sends the present one.
        steps += inherit_steps(program, behind_server, ["os.environ"])
    return steps


def _travels_in_environment(group: Group, groups: list[Group]) -> bool:
    return not group.launch.launcher.port and not _sent_literal(group, groups)


class _Rewrite:
    """Collects imports apart from other edits, because where both land at one place the imports must come first."""

    def __init__(self, program: Program, groups: list[Group]) -> None:
        self._program = program
        self._module = program.main
        self._groups = groups
        self._imports: list[Edit] = []
        self._edits: list[Edit] = []
        self._callers: list[ast.stmt] = []
        """These top-level statements call a `free_port` that is not defined yet."""
        self._earlier_pickers = [
            each for each in program.index.globals.all("free_port") if is_free_port(each.statement)
        ]

    def all_edits(self) -> list[Edit]:
        by_variable = []
        for group in self._groups:
            if group.launch.launcher.port:
                self._pick_as_argument(group)
            elif sent := _sent_literal(group, self._groups):
                self._edits.append(replace(sent, with_port(sent, self._free_port(sent))))
            else:
                by_variable.append(group)
        self._pick_by_variable(by_variable)
        definitions = []
        if self._callers:
            definitions.append(self._define_free_port(min(self._callers, key=start)))
        return [*as_one_block(self._imports), *definitions, *dict.fromkeys(self._edits)]

    def _name(self, dotted: str, at: ast.AST) -> str:
        spelling, imports = refer_to(dotted, at)
        self._imports += imports
        return spelling

    def _free_port(self, at: ast.AST) -> str:
        """Returns a call of the function that picks: the one from an earlier fix, or a new one."""
        if any(always_bound(picker, top_statement(at)) for picker in self._earlier_pickers):
            return "free_port()"
        self._callers.append(top_statement(at))
        return f"{free_name(self._module, 'free_port')}()"

    def _define_free_port(self, statement: ast.stmt) -> Edit:
        block = block_of(statement)
        for earlier in reversed(block[: block.index(statement)]):
            if not isinstance(earlier, ast.Assign) or not stands_alone(earlier) or not self._program.in_kernel:
                break
            statement = earlier  # The launch keeps the variables that set it up.
        server = self._name("socket.create_server", statement)
        code = styled(self._module, _FUNCTION).format(name=free_name(self._module, "free_port"), server=server)
        return define_before(statement, code)

    def _give_way(self, group: Group, origin: Origin) -> None:
        if isinstance(origin.value, ast.expr):
            port = min(group.first.ports(origin), default="")
            self._edits += give_way(origin, self._name("os.environ", origin.node), port)

    def _pick_as_argument(self, group: Group) -> None:
        match group.launch.launcher.port:
            case (str(keyword), position) if not group.is_picked:
                port = f"str({self._free_port(group.anchor)})"
                self._edits += set_argument(group.launch.call, keyword, position, port)
        for origin in group.overriding:
            self._give_way(group, origin)

    def _pick_by_variable(self, groups: list[Group]) -> None:
        picking = [group for group in groups if not group.is_picked]
        inherited: dict[Origin, None] = {}
        for group in picking:
            inherited |= dict.fromkeys(group.inherited)
        dropped = [origin for origin in inherited if _is_replaced_by_picks(self._program, origin, self._groups)]
        for group in groups:
            after_pick = [origin for origin in group.inherited if inside(origin.node, group.anchor)]
            for origin in (*group.overriding, *after_pick):
                if origin not in dropped:
                    self._give_way(group, origin)
        # Had the program set the variable itself, a test for it could not tell that from the user's choice.
        keeps_outside_port = len(dropped) == len(inherited) and _can_share_port(picking)
        self._insert_picks(picking, [statement_of(origin.node) for origin in dropped], keeps_outside_port)

    def _insert_picks(self, groups: list[Group], doomed: list[ast.stmt], keeps_outside_port: bool) -> None:
        """Puts each pick before its launch, or in the place of one of the doomed statements. The others go."""
        optional: list[ast.stmt] = []
        for group in groups:
            is_optional = keeps_outside_port and _takes_port_from_outside(self._program, group)
            if is_optional:
                if any(_leads_to(earlier, group.anchor) for earlier in optional):
                    continue  # The variable is set by now, so this pick would do nothing.
                optional.append(group.anchor)
            near = [statement for statement in doomed if _can_hold_pick(self._program, statement, group)]
            place = near[-1] if near else group.anchor
            if is_optional and not near and (loops := loops_around(place)):
                place = statement_of(loops[-1])  # Only the first round would set the variable.
            code = self._pick(place, is_optional=is_optional)
            if near:
                doomed.remove(place)
                self._edits.append(replace(place, indented(code, indent_of(place)).lstrip()))
            else:
                self._edits += insert_before(place, code)
        self._edits += remove(doomed)

    def _pick(self, place: ast.stmt, *, is_optional: bool) -> str:
        """Returns the code that picks a port. If it `is_optional`, it keeps one that is set already."""
        module = self._module
        if len(self._groups) > 1 or self._earlier_pickers:
            return self._setting(place, self._free_port(place), is_optional=is_optional)
        sock = free_name(module, "sock")
        setting = self._setting(place, f"{sock}.getsockname()[1]", is_optional=is_optional)
        header = styled(module, _INLINE).format(server=self._name("socket.create_server", place), sock=sock)
        return f"{header}\n{indent_unit(module)}{setting}"

    def _setting(self, place: ast.stmt, port: str, *, is_optional: bool) -> str:
        environ, variable = self._name("os.environ", place), literal(self._module, PORT)
        if is_optional:
            return f"{environ}.setdefault({variable}, str({port}))"
        return f"{environ}[{variable}] = str({port})"


def _sent_literal(group: Group, groups: list[Group]) -> ast.Constant | None:
    """Returns the port or URL, if it is written once beside the launch and gets to the children as an argument."""
    texts = []
    for meeting in group.meetings:
        for origin in group.overriding:
            texts += meeting.texts_of(origin)
    literals = {text.nodes[-1] for text in texts}
    if len(literals) != 1 or not all(text.is_sent for text in texts):
        return None
    node = literals.pop()
    if not isinstance(node, ast.Constant):
        return None
    statement = statement_of(node)
    if not isinstance(statement, ast.Assign | ast.Expr) or block_of(statement) is not block_of(group.anchor):
        return None
    if statement is group.anchor:
        # In the call of a `Process`, a pick would give each rank a port of its own.
        return None if group.launch.launcher.is_one_process else node
    is_shared = any(other is not group and other.ports & group.ports for other in groups)
    return None if is_shared else node


def _can_share_port(groups: list[Group]) -> bool:
    """Tells whether one port would do for all these groups: they have the same one now, and take turns."""
    ports: set[str] = set()
    for group in groups:
        ports |= group.ports
    if len(ports) != 1:
        return False
    runs_again = len(groups) > 1 or any(loops_around(group.anchor) or function_of(group.anchor) for group in groups)
    return not runs_again or all(group.is_awaited for group in groups)


def _takes_port_from_outside(program: Program, group: Group) -> bool:
    """Tells whether a MASTER_PORT that is set already can only be the user's, and not a kernel's leftover."""
    if program.in_kernel:
        return False
    is_run_by_script = any(run.at is not None for run in group.launch.runs)
    return is_run_by_script or not group.overriding


def _leads_to(earlier: ast.stmt, later: ast.stmt) -> bool:
    """Tells whether the place before `earlier` is always passed on the way to `later`."""
    if function_of(earlier) is not function_of(later):
        return False
    return is_in_block_of(later, earlier) and start(earlier) < start(later)


def _server_may_be_running(program: Program, group: Group) -> bool:
    if group.launch.method != "forkserver":
        return False
    if program.in_kernel or function_of(group.anchor) or loops_around(group.anchor):
        return True
    return any(launch not in group.launches for launch in program.every_launch())


def _can_hold_pick(program: Program, statement: ast.stmt, group: Group) -> bool:
    """Tells whether the pick for a group can take the place of a statement that sets the old port."""
    if statement not in block_of(group.anchor) or not stands_alone(statement) or start(statement) > start(group.anchor):
        return False
    return not any(start(statement) < start(other.call) < start(group.anchor) for other in program.launches())


def _is_replaced_by_picks(program: Program, origin: Origin, groups: list[Group]) -> bool:
    """Tells whether the parent sets the port in a statement of its own, which nothing but these launches can need."""
    if module_of(origin.node) is not program.main or not is_whole_statement(origin) or _commands_may_read_port(program):
        return False
    in_children: set[ast.AST] = set()
    for group in groups:
        for launch in group.launches:
            in_children.update(launch.child_nodes)
    readers = [read for read in program.environment_reads(PORT) if isinstance(read, ast.Subscript)]
    joins = []
    for word in (*JOINERS, "Trainer"):
        joins += program.index.calls[word]
    return origin.node not in in_children and in_children.issuperset([*readers, *joins])


def _commands_may_read_port(program: Program) -> bool:
    for written in program.shell_lines():
        for command in written.line.commands:
            if starts_program(command) and command.name != "torchrun":
                return True
            if any("$" in word.value and PORT in word.value for word in command.words):
                return True
    return False
