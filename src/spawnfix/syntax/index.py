"""One walk over each cell, which links its nodes and lists its scopes, bindings, reads and calls."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, get_args

from spawnfix.documents.syntax import MagicCall
from spawnfix.syntax.nodes import Code, Position, Source, called_name, children, end, parent, start
from spawnfix.syntax.quoted_names import names_in_query
from spawnfix.syntax.scopes import Binding, Kind, Scope, parameters

_Key = TypeVar("_Key")
_Item = TypeVar("_Item")
_Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_OPEN_SCOPES = frozenset(get_args(Code | _Comprehension))
_NOTED = frozenset(
    {ast.alias, ast.Global, ast.Nonlocal, ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping}
    | {ast.Return, ast.Yield, ast.YieldFrom, ast.For, ast.AsyncFor}
)


class Table(dict[_Key, list[_Item]]):
    """A missing key has an empty list, and asking for it does not add it."""

    def __missing__(self, key: _Key) -> list[_Item]:
        return []

    def merge(self, other: Mapping[_Key, list[_Item]]) -> None:
        for key, items in other.items():
            self.setdefault(key, []).extend(items)


class Index:
    """The tables of a whole module. Lists are in the order of the walk, which is nearly reading order."""

    def __init__(self, sources: list[Source], *, reuse: bool) -> None:
        """With `reuse`, cells that an earlier module has indexed are taken over from it, along with its globals."""
        self.globals = Scope()
        self.inner: dict[ast.AST, Scope] = {}
        """This holds the scope that each function, class and lambda opens."""
        self.statements: list[ast.stmt] = []
        """These are the statements outside functions and classes, at any depth."""
        self.reads: Table[str, ast.Name] = Table()
        self.attributes: Table[str, ast.Attribute] = Table()
        self.calls: Table[str, ast.Call] = Table()
        """Calls are listed by the last word of what is called."""
        self.keywords: Table[str, ast.Call] = Table()
        """Calls are also listed by each keyword that they give."""
        self.stores: list[ast.Attribute | ast.Subscript] = []
        """These attributes and items are assigned or deleted."""
        self.iterated: list[ast.expr] = []
        """Loops and comprehensions go over these."""
        self.imports: list[Binding] = []
        self.star_imports: list[ast.ImportFrom] = []
        self.reads_in: Table[ast.AST, ast.Name] = Table()
        """This holds the names that each function, class and lambda reads, and each statement outside its blocks."""
        self.returns: Table[ast.AST | None, ast.Return] = Table()
        self.yields: Table[ast.AST | None, ast.Yield | ast.YieldFrom] = Table()

        earlier = [_cell_index(source) for source in sources]
        taken_over = next(filter(None, earlier), None)
        if reuse and taken_over:
            self.globals = taken_over.globals
            self.globals.clear()
        for source, cell in zip(sources, earlier, strict=True):
            if cell is None or cell.globals is not self.globals:
                cell = _CellIndex(source, self.globals)
            self._add(cell)

    def _add(self, cell: "_CellIndex") -> None:
        for binding, is_outer_write in cell.global_bindings:
            table = self.globals.outer_writes if is_outer_write else self.globals.bindings
            table.setdefault(binding.name, []).append(binding)
        self.inner.update(cell.inner)
        self.statements += cell.statements
        self.stores += cell.stores
        self.iterated += cell.iterated
        self.imports += cell.imports
        self.star_imports += cell.star_imports
        self.reads_in.update(cell.reads_in)
        self.returns.update(cell.returns)
        self.yields.update(cell.yields)
        self.reads.merge(cell.reads)
        self.attributes.merge(cell.attributes)
        self.calls.merge(cell.calls)
        self.keywords.merge(cell.keywords)


def _cell_index(source: Source) -> "_CellIndex | None":
    found: _CellIndex | None = vars(source.parsed.tree).get("index")
    return found


class _CellIndex:
    """The tables of one cell. They depend on no other cell, so an editor's keystroke costs the walk of one."""

    def __init__(self, source: Source, globals_: Scope) -> None:
        self.globals = globals_
        self.inner: dict[ast.AST, Scope] = {}
        self.statements: list[ast.stmt] = []
        self.reads: defaultdict[str, list[ast.Name]] = defaultdict(list)
        self.attributes: defaultdict[str, list[ast.Attribute]] = defaultdict(list)
        self.calls: defaultdict[str, list[ast.Call]] = defaultdict(list)
        self.keywords: defaultdict[str, list[ast.Call]] = defaultdict(list)
        self.stores: list[ast.Attribute | ast.Subscript] = []
        self.iterated: list[ast.expr] = []
        self.imports: list[Binding] = []
        self.star_imports: list[ast.ImportFrom] = []
        self.reads_in: defaultdict[ast.AST, list[ast.Name]] = defaultdict(list)
        self.returns: defaultdict[ast.AST | None, list[ast.Return]] = defaultdict(list)
        self.yields: defaultdict[ast.AST | None, list[ast.Yield | ast.YieldFrom]] = defaultdict(list)
        self.global_bindings: list[tuple[Binding, bool]] = []
        """Each comes with whether it is made from another scope."""
        self._readers: list[ast.AST] = []
        self._source = source
        tree: Any = source.parsed.tree
        tree.source, tree.scope, tree.index = source, globals_, self
        self._visit_all(tree.body, tree, globals_)

    def _visit_all(self, nodes: Iterable[ast.AST | None], owner: ast.AST, scope: Scope) -> None:
        for node in nodes:
            if node is not None:
                self._visit(node, owner, scope)

    def _visit(self, node: Any, owner: ast.AST, scope: Scope) -> None:
        node.parent, node.scope, node.source = owner, scope, self._source
        kind = type(node)
        if kind is ast.Name:
            self._name(node, scope)
        elif kind is ast.Attribute:
            self.attributes[node.attr].append(node)
            if type(node.ctx) is not ast.Load:
                self.stores.append(node)
            self._visit(node.value, node, scope)
        elif kind is ast.Constant:
            pass
        elif kind is ast.Call or kind is MagicCall:
            self._call(node, scope)
        elif scope is self.globals and isinstance(node, ast.stmt):
            self.statements.append(node)
            outer = self._readers
            self._readers = [] if isinstance(node, Code) else [node]
            self._compound(node, scope)
            self._readers = outer
        else:
            self._compound(node, scope)

    def _call(self, node: ast.Call, scope: Scope) -> None:
        self.calls[called_name(node)].append(node)
        for keyword in node.keywords:
            self.keywords[keyword.arg or "**"].append(node)
        for child in (node.func, *node.args, *node.keywords, *names_in_query(node)):
            self._visit(child, node, scope)

    def _compound(self, node: Any, scope: Scope) -> None:
        kind = type(node)
        if kind in _OPEN_SCOPES:
            if isinstance(node, Code):
                self._code(node, scope)
            else:
                self._comprehension(node, scope)
            return
        if kind is ast.Subscript and type(node.ctx) is not ast.Load:
            self.stores.append(node)
        elif kind.__name__ == "TypeAlias":
            self._visit(node.name, node, scope)
            self._visit(node.value, node, self._type_scope(node, scope))
            return
        for child in children(node):
            self._visit(child, node, scope)
        if kind in _NOTED:
            self._note(node, scope)

    def _note(self, node: ast.AST, scope: Scope) -> None:
        match node:
            case ast.For() | ast.AsyncFor():
                self.iterated.append(node.iter)
            case ast.Return():
                self.returns[scope.function].append(node)
            case ast.Yield() | ast.YieldFrom():
                self.yields[scope.function].append(node)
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

    def _type_scope(self, node: ast.AST, scope: Scope) -> Scope:
        """Opens the scope of the `T` in `def f[T]`, which Python 3.12 puts around the definition."""
        type_parameters = vars(node).get("type_params")
        if not type_parameters:
            return scope
        inner = Scope(type_parameters[0], scope, scope.function)
        self._visit_all(type_parameters, node, inner)
        for parameter in type_parameters:
            self._bind(parameter.name, "other", parameter, inner, start(parameter))
        return inner

    def _code(self, node: Code, scope: Scope) -> None:
        self._readers.append(node)
        if not isinstance(node, ast.Lambda):
            self._visit_all(node.decorator_list, node, scope)
        around = self._type_scope(node, scope)
        if isinstance(node, ast.ClassDef):
            inner = self.inner[node] = Scope(node, around, scope.function)
            self._visit_all([*node.bases, *node.keywords], node, around)
        else:
            inner = self.inner[node] = Scope(node, around, node)
            self._visit(node.args, node, around)
            for parameter in parameters(node):
                self._bind(parameter.arg, "parameter", parameter, inner, start(parameter))
        if isinstance(node, ast.Lambda):
            self._visit(node.body, node, inner)
            self._readers.pop()
            return
        if not isinstance(node, ast.ClassDef):
            self._visit_all([node.returns], node, around)
        self._visit_all(node.body, node, inner)
        self._readers.pop()
        self._bind(node.name, "class" if isinstance(node, ast.ClassDef) else "function", node, scope, end(node))

    def _comprehension(self, node: _Comprehension, scope: Scope) -> None:
        inner = Scope(node, scope, scope.function)
        for number, clause in enumerate(node.generators):
            linked: Any = clause
            linked.parent, linked.scope, linked.source = node, inner, self._source
            self.iterated.append(clause.iter)
            self._visit(clause.iter, clause, inner if number else scope)
            self._visit_all([clause.target, *clause.ifs], clause, inner)
        self._visit_all([node.key, node.value] if isinstance(node, ast.DictComp) else [node.elt], node, inner)

    def _name(self, node: ast.Name, scope: Scope) -> None:
        context = type(node.ctx)
        if context is ast.Load or isinstance(parent(node), ast.AugAssign):
            self.reads[node.id].append(node)
            for reader in self._readers:
                self.reads_in[reader].append(node)
        if context is ast.Del:
            self._bind(node.id, "del", node, scope, end(node))
        elif context is ast.Store:
            self._target(node, scope)

    def _target(self, node: ast.Name, scope: Scope) -> None:
        holder, is_whole = parent(node), True
        while isinstance(holder, ast.Tuple | ast.List | ast.Starred):
            holder, is_whole = parent(holder), False
        match holder:
            case ast.AnnAssign(value=None):
                pass
            case ast.Assign() | ast.AnnAssign() | ast.NamedExpr():
                while isinstance(holder, ast.NamedExpr) and isinstance(scope.node, _Comprehension) and scope.parent:
                    scope = scope.parent
                paired = holder.value if is_whole else _paired(node, holder.value)
                self._bind(node.id, "assign" if paired else "other", node, scope, end(holder), paired or holder.value)
            case ast.For() | ast.AsyncFor() | ast.comprehension():
                # The iterable is not linked to its cell yet.
                position = (self._source.cell, holder.iter.end_lineno or 0, holder.iter.end_col_offset or 0)
                self._bind(node.id, "loop", node, scope, position, holder.iter)
            case ast.withitem():
                self._bind(node.id, "with" if is_whole else "other", node, scope, end(node), holder.context_expr)
            case _:
                self._bind(node.id, "other", node, scope, end(holder), vars(holder).get("value"))

    def _bind(
        self, name: str, kind: Kind, node: ast.AST, scope: Scope, position: Position, value: ast.expr | None = None
    ) -> Binding:
        owner = scope.owner(name) if name in scope.declared else scope
        binding = Binding(name, kind, node, owner, position, value)
        if owner is self.globals:
            self.global_bindings.append((binding, owner is not scope))
        else:
            table = owner.bindings if owner is scope else owner.outer_writes
            table.setdefault(name, []).append(binding)
        return binding


def _paired(target: ast.Name, value: ast.expr | None) -> ast.expr | None:
    """Returns the `1` for `a` in `a, b = 1, 2`."""
    group = parent(target)
    if not (isinstance(group, ast.Tuple | ast.List) and isinstance(parent(group), ast.Assign)):
        return None
    if not isinstance(value, ast.Tuple | ast.List) or len(value.elts) != len(group.elts):
        return None
    if any(isinstance(element, ast.Starred) for element in (*value.elts, *group.elts)):
        return None
    return value.elts[group.elts.index(target)]
