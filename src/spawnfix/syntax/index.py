"""One walk over each cell that links its nodes and lists its scopes, bindings, reads and calls."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, get_args

from spawnfix.documents.syntax import MagicCall
from spawnfix.syntax.nodes import (
    Code,
    Position,
    Source,
    called_name,
    children,
    end,
    parent,
    start,
)
from spawnfix.syntax.scopes import Binding, Kind, Scope, parameters

if TYPE_CHECKING:
    from spawnfix.analysis.program import Program

_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_OPEN_SCOPES = frozenset(get_args(Code | _Comprehension))
_DECLARE = frozenset(
    {ast.alias, ast.Global, ast.Nonlocal, ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping}
)


class _Tables:
    def __init__(self, globals_: Scope) -> None:
        self.globals = globals_
        self.inner: dict[ast.AST, Scope] = {}
        """The scope that each function, class and lambda opens."""
        self.statements: list[ast.stmt] = []
        """Those outside functions and classes, at any depth, in reading order."""
        self.reads: defaultdict[str, list[ast.Name]] = defaultdict(list)
        self.attributes: defaultdict[str, list[ast.Attribute]] = defaultdict(list)
        self.calls: defaultdict[str, list[ast.Call]] = defaultdict(list)
        """By the last word of what is called."""
        self.stores: list[ast.Attribute | ast.Subscript] = []
        """Attributes and items that are assigned or deleted."""
        self.imports: list[Binding] = []
        self.star_imports: list[ast.ImportFrom] = []
        self.reads_in: defaultdict[ast.AST, list[ast.Name]] = defaultdict(list)
        """The names read by each function, class and lambda, and by each of `statements` outside its blocks."""


class Index(_Tables):
    def __init__(self, program: Program, sources: list[Source]) -> None:
        """A notebook's cells that were indexed for an earlier program are taken over from it, with its globals."""
        earlier = next((source.index for source in sources if source.index and program.in_kernel), None)
        super().__init__(earlier.globals if earlier else Scope(program))
        scope = self.globals
        scope.program, scope.bindings, scope.outer_writes, scope.live = program, {}, {}, {}
        for source in sources:
            if source.index is None or source.index.globals is not scope:
                source.index = CellIndex(source, scope)
            self._add(source.index)

    def _add(self, cell: CellIndex) -> None:
        for scope in cell.scopes:
            scope.program = self.globals.program
        for binding, is_outer_write in cell.global_bindings:
            (self.globals.outer_writes if is_outer_write else self.globals.bindings).setdefault(
                binding.name, []
            ).append(binding)
        self.inner.update(cell.inner)
        self.reads_in.update(cell.reads_in)
        self.statements += cell.statements
        self.stores += cell.stores
        self.imports += cell.imports
        self.star_imports += cell.star_imports
        for name, reads in cell.reads.items():
            self.reads[name] += reads
        for name, attributes in cell.attributes.items():
            self.attributes[name] += attributes
        for name, calls in cell.calls.items():
            self.calls[name] += calls


class CellIndex(_Tables):
    """It depends on no other cell, so an editor's keystroke costs the walk of one cell."""

    def __init__(self, source: Source, globals_: Scope) -> None:
        super().__init__(globals_)
        self.scopes: list[Scope] = []
        self.global_bindings: list[tuple[Binding, bool]] = []
        """Each with whether it is made from another scope."""
        self._open: list[ast.AST] = []
        self._source = source
        tree: Any = source.parsed.tree
        tree.source, tree.scope = source, globals_
        self._visit_all(tree.body, tree, globals_)

    def _visit_all(self, nodes: Iterable[Any], owner: ast.AST, scope: Scope) -> None:
        for node in nodes:
            if isinstance(node, ast.AST):
                self._visit(node, owner, scope)

    def _visit(self, node: Any, owner: ast.AST, scope: Scope) -> None:
        node.parent, node.scope, node.source = owner, scope, self._source
        kind = type(node)
        if kind is ast.Name:
            self._name(node, scope)
        elif kind is ast.Constant:
            pass
        elif scope is self.globals and isinstance(node, ast.stmt):
            self.statements.append(node)
            outer, self._open = self._open, [] if isinstance(node, Code) else [node]
            self._compound(node, scope)
            self._open = outer
        else:
            self._compound(node, scope)

    def _compound(self, node: Any, scope: Scope) -> None:
        kind = type(node)
        if kind is ast.Attribute:
            self.attributes[node.attr].append(node)
            if type(node.ctx) is not ast.Load:
                self.stores.append(node)
            return self._visit(node.value, node, scope)
        if kind in _OPEN_SCOPES:
            return self._code(node, scope) if isinstance(node, Code) else self._comprehension(node, scope)
        if kind is ast.Call or kind is MagicCall:
            self.calls[called_name(node)].append(node)
        elif kind is ast.Subscript and type(node.ctx) is not ast.Load:
            self.stores.append(node)
        for child in children(node):
            self._visit(child, node, scope)
        if kind in _DECLARE:
            self._declarations(node, scope)
        return None

    def _declarations(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.alias(name="*"):
                if isinstance(statement := parent(node), ast.ImportFrom):
                    self.star_imports.append(statement)
            case ast.alias():
                name = node.asname or node.name.partition(".")[0]
                self.imports.append(self._bind(name, "import", node, scope, end(node)))
            case ast.Global() if scope is not self.globals:
                scope.declared.update(dict.fromkeys(node.names, self.globals))
            case ast.Nonlocal() if scope.parent is not None:
                scope.declared.update(dict.fromkeys(node.names, scope.parent))
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)) | ast.MatchStar(name=str(name)):
                self._bind(name, "other", node, scope, start(node))
            case ast.MatchMapping(rest=str(name)):
                self._bind(name, "other", node, scope, start(node))

    def _code(self, node: Code, scope: Scope) -> None:
        is_class = isinstance(node, ast.ClassDef)
        function = scope.function if isinstance(node, ast.ClassDef) else node
        inner = self.inner[node] = Scope(scope.program, node, scope, function)
        self.scopes.append(inner)
        self._open.append(node)
        for name in ("decorator_list", "bases", "keywords"):
            self._visit_all(getattr(node, name, ()), node, scope)
        self._visit_all([getattr(node, "args", None), getattr(node, "returns", None)], node, scope)
        if not isinstance(node, ast.ClassDef):
            for parameter in parameters(node):
                self._bind(parameter.arg, "parameter", parameter, inner, start(parameter))
        self._visit_all(node.body if isinstance(node.body, list) else [node.body], node, inner)
        self._open.pop()
        if not isinstance(node, ast.Lambda):
            self._bind(node.name, "class" if is_class else "function", node, scope, end(node))

    def _comprehension(self, node: _Comprehension, scope: Scope) -> None:
        inner = Scope(scope.program, node, scope, scope.function)
        self.scopes.append(inner)
        for index, clause in enumerate(node.generators):
            linked: Any = clause
            linked.parent, linked.scope, linked.source = node, inner, self._source
            self._visit(clause.iter, clause, inner if index else scope)
            self._visit_all([clause.target, *clause.ifs], clause, inner)
        self._visit_all([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], node, inner)

    def _name(self, node: ast.Name, scope: Scope) -> None:
        context = type(node.ctx)
        if context is ast.Load or isinstance(parent(node), ast.AugAssign):
            self.reads[node.id].append(node)
            for reader in self._open:
                self.reads_in[reader].append(node)
        if context is ast.Del:
            self._bind(node.id, "del", node, scope, end(node))
        elif context is ast.Store:
            self._target(node, scope)

    def _target(self, node: ast.Name, scope: Scope) -> None:
        holder, whole = parent(node), True
        while isinstance(holder, ast.Tuple | ast.List | ast.Starred):
            holder, whole = parent(holder), False
        match holder:
            case ast.AnnAssign(value=None):
                pass
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                while isinstance(holder, ast.NamedExpr) and isinstance(scope.node, _Comprehension) and scope.parent:
                    scope = scope.parent
                paired = holder.value if whole else _paired(node, holder.value)
                self._bind(node.id, "assign" if paired else "other", node, scope, end(holder), paired or holder.value)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                self._bind(node.id, "loop", node, scope, _end_in(holder.iter, self._source), holder.iter)
            case ast.withitem():
                self._bind(node.id, "with" if whole else "other", node, scope, end(node), holder.context_expr)
            case _:
                self._bind(node.id, "other", node, scope, end(holder), getattr(holder, "value", None))

    def _bind(
        self, name: str, kind: Kind, node: ast.AST, scope: Scope, position: Position, value: ast.expr | None = None
    ) -> Binding:
        owner = scope.owner(name) if name in scope.declared else scope
        binding = Binding(name, kind, node, owner, position, value)
        if owner is self.globals:
            self.global_bindings.append((binding, owner is not scope))
        else:
            (owner.bindings if owner is scope else owner.outer_writes).setdefault(name, []).append(binding)
        return binding


def _end_in(node: ast.expr, source: Source) -> Position:
    return source.cell, node.end_lineno or 0, node.end_col_offset or 0


def _paired(target: ast.Name, value: ast.expr | None) -> ast.expr | None:
    """The `1` for `a` in `a, b = 1, 2`."""
    group = parent(target)
    if not (isinstance(group, ast.Tuple | ast.List) and isinstance(parent(group), ast.Assign)):
        return None
    if not isinstance(value, ast.Tuple | ast.List) or len(value.elts) != len(group.elts):
        return None
    if any(isinstance(element, ast.Starred) for element in (*value.elts, *group.elts)):
        return None
    return value.elts[group.elts.index(target)]
