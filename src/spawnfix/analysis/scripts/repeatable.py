"""Whether each child may run a statement again: it is quick, gives the same values, and leaves no trace outside."""

import ast
import re
import sys

from spawnfix.libraries.containers import ADDERS
from spawnfix.old import lineage, methods, origins, qualified_name, resolve_across_imports
from spawnfix.syntax.nodes import Definition, Function, called_name, function_of

_PURE = re.compile(
    r"abs|all|any|bool|bytes|chr|complex|dict|divmod|enumerate|float|frozenset|getattr|hasattr|int|isinstance|len"
    r"|list|max|min|ord|range|repr|reversed|round|set|slice|sorted|str|sum|tuple|zip"
    r"|(math|operator|collections|typing|string|decimal|fractions|enum|dataclasses|platform)\.[\w.]+"
    r"|os\.path\.(join|dirname|basename|abspath|realpath|expanduser|splitext|normpath)|pathlib\.\w*Path"
    r"|re\.compile|functools\.(partial|lru_cache)|types\.SimpleNamespace|argparse\.(Namespace|ArgumentParser)"
    r"|datetime\.(date|datetime|timedelta)|logging\.(getLogger|Formatter|StreamHandler)|threading\.(R?Lock|local)"
    r"|(torch\.)?multiprocessing\.(get_context|cpu_count)|os\.cpu_count|numpy\.(array|dtype|float\d+|int\d+)"
    r"|torch\.(device|tensor|cuda\.is_available|cuda\.device_count)|torchvision\.transforms\.(v2\.)?[A-Z]\w+"
)
_PURE_METHODS = frozenset(
    {"format", "join", "split", "strip", "lower", "upper", "replace", "startswith", "endswith", "get", "keys"}
    | {"values", "items", "copy", "resolve", "absolute", "joinpath", "with_suffix", "with_name", "expanduser"}
)
_SURROUNDINGS = re.compile(r"sys\.argv\b.*|os\.(environ\b.*|getenv)")
_PARSERS = frozenset({"parse_args", "parse_known_args", "add_argument_group", "add_mutually_exclusive_group"})
_SETTINGS = re.compile(
    r"sys\.(path\.\w+|setrecursionlimit)|os\.environ\.\w+|warnings\.\w*filter\w*|logging\.(basicConfig|disable)"
    r"|matplotlib\.[\w.]*(use|rc|rcParams\.update|switch_backend)|seaborn\.set\w*"
    r"|(torch|numpy|cv2|pandas)\.(\w+\.)*set(?!_start|_device)\w+|[\w.]+\.set_verbosity\w*"
)
_BEFORE_IMPORTS = re.compile(
    r"sys\.path|os\.environ\[.*\] =|environ\.(setdefault|update)|load_dotenv|chdir|matplotlib\.use"
    r"|\bpip\b|git\W+clone|\.py'"
)
_VARIES = re.compile(
    r"uuid\.uuid[14]|(random|secrets|tempfile|numpy\.random)\.(?!seed|gettempdir)\w+|os\.(getpid|urandom)|input"
    r"|time\.(time|time_ns|strftime|ctime|localtime|monotonic|perf_counter)|[\w.]+\.(now|utcnow|today)|torch\.rand\w*"
)
_LOGGER_METHODS = frozenset({"setLevel", "setFormatter", "addHandler"})
_PLAIN_CHANGES = ADDERS | {"add_argument", "set_defaults"}
_LARGEST = 100_000


def is_repeatable(statement: ast.stmt, *, surroundings: bool = False, depth: int = 0) -> bool:
    """It says nothing about the variables that are read. With `surroundings`, flags and the environment may be."""

    def values(*nodes: ast.AST | None) -> bool:
        return all(_is_pure(node, surroundings, depth) for node in nodes if node is not None)

    def blocks(*parts: list[ast.stmt]) -> bool:
        return all(is_repeatable(inner, surroundings=surroundings, depth=depth) for part in parts for inner in part)

    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Pass():
            return True
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return not _varies(statement, function_of(statement))
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign():
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            return values(statement.value, *(t.slice for t in targets if isinstance(t, ast.Subscript)))
        case ast.Expr(value=ast.Call(func=ast.Attribute() as func) as call) if _changes_state(call):
            return values(*call.args, *call.keywords) and (bool(qualified_name(func)) or values(func.value))
        case ast.Expr() | ast.Return():
            return values(statement.value)
        case ast.If():
            return values(statement.test) and blocks(statement.body, statement.orelse)
        case ast.Try(orelse=[], finalbody=[]) if isinstance(statement.body[0], ast.Import | ast.ImportFrom):
            return blocks(statement.body)  # the handlers complain, or make do without the package
        case ast.Try():
            return blocks(statement.body, statement.orelse, statement.finalbody, *(h.body for h in statement.handlers))
    return False


def _varies(code: ast.AST, within: ast.AST | None, depth: int = 0) -> bool:
    """Whether what runs in `within` of this code, such as a class's body or a default, asks chance or the clock."""
    for call in ast.walk(code):
        if isinstance(call, ast.Call) and function_of(call) is within:
            own = [b.node for b in resolve_across_imports(call.func) if isinstance(b.node, Function) and depth < 2]
            if _VARIES.fullmatch(qualified_name(call.func)) or any(_varies(f, f, depth + 1) for f in own):
                return True
    return False


def _changes_state(call: ast.Call) -> bool:
    if library := qualified_name(call.func):
        truncates = any(keyword.arg == "filemode" for keyword in call.keywords)
        return not truncates and _SETTINGS.fullmatch(library) is not None
    return called_name(call) in _PLAIN_CHANGES | _LOGGER_METHODS


def sets_up_process(statement: ast.stmt) -> bool:
    """Whether it changes a library's state, as `warnings.filterwarnings(...)` or `os.environ[...] = ...` do."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store):
            if not function_of(node) and qualified_name(node.value):
                return True
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call) and not function_of(node):
            is_own = any(isinstance(b.node, Function) for b in resolve_across_imports(call.func))
            if is_own or _SETTINGS.fullmatch(qualified_name(call.func)) or called_name(call) in _LOGGER_METHODS:
                return True
    return False


def imports_package(statement: ast.stmt) -> bool:
    """Whether running it imports something from outside the standard library."""
    imports = [n for n in ast.walk(statement) if isinstance(n, ast.Import | ast.ImportFrom) and not function_of(n)]
    modules = [getattr(node, "module", alias.name) or "" for node in imports for alias in node.names]
    return any(module.partition(".")[0] not in sys.stdlib_module_names for module in modules)


def affects_imports(statement: ast.stmt) -> bool:
    """Whether a later import may find something else, or behave otherwise, because of this statement."""
    if isinstance(statement, Definition):
        return False
    return _BEFORE_IMPORTS.search(ast.unparse(statement)) is not None


def looks_outside(definition: Definition) -> bool:
    """Whether a default or a class attribute is computed from more than the script's variables."""
    if isinstance(definition, ast.ClassDef):
        return any(looks_outside(s) if isinstance(s, Definition) else not is_repeatable(s) for s in definition.body)
    defaults = [*definition.args.defaults, *filter(None, definition.args.kw_defaults)]
    return not all(_is_pure(default, surroundings=False, depth=0) for default in defaults)


def _is_pure(node: ast.AST, surroundings: bool, depth: int) -> bool:
    match node:
        case ast.Lambda():
            return True
        case ast.Await() | ast.GeneratorExp() if not isinstance(getattr(node, "parent", None), ast.Call):
            return False
        case ast.Name() | ast.Attribute() if _SURROUNDINGS.fullmatch(qualified_name(node)):
            return surroundings
        case ast.Name() | ast.Attribute() if qualified_name(node).startswith("sys.stdin"):
            return False  # a child's is empty
        case ast.BinOp(op=ast.Mult(), left=ast.List()) if _is_large(node.right):
            return False
        case ast.Call() if not _is_pure_call(node, surroundings, depth):
            return False
    return all(_is_pure(child, surroundings, depth) for child in ast.iter_child_nodes(node))


def _is_pure_call(call: ast.Call, surroundings: bool, depth: int) -> bool:
    if own := [b.node for b in resolve_across_imports(call.func) if isinstance(b.node, Definition)]:
        return depth < 2 and all(_is_pure_code(code, surroundings, depth + 1) for code in own)
    library = qualified_name(call.func)
    if library == "range":
        return not any(map(_is_large, call.args))
    if _PURE.fullmatch(library) or _SURROUNDINGS.fullmatch(library):
        return True
    word = called_name(call)
    if not isinstance(call.func, ast.Attribute) or library:
        return False
    return word in _PURE_METHODS or (surroundings and word in _PARSERS)


def _is_pure_code(code: Definition, surroundings: bool, depth: int) -> bool:
    if isinstance(code, ast.ClassDef):
        bases = [base for class_ in lineage(code) for base in class_.bases if qualified_name(base)]
        makers = [method for name in ("__new__", "__init__", "__post_init__") for method in methods(code, name)]
        is_plain = all(_PURE.fullmatch(qualified_name(base)) or qualified_name(base) == "object" for base in bases)
        return is_plain and all(_is_pure_code(maker, surroundings, depth) for maker in makers)
    return not code.decorator_list and all(is_repeatable(s, surroundings=surroundings, depth=depth) for s in code.body)


def _is_large(node: ast.AST, depth: int = 0) -> bool:
    for inner in ast.walk(node):
        if isinstance(inner, ast.Pow):
            return True
        if isinstance(inner, ast.Constant) and isinstance(inner.value, int | float) and inner.value > _LARGEST:
            return True
        behind = origins(inner) if isinstance(inner, ast.Name) and depth < 2 else []
        if any(_is_large(origin, depth + 1) for origin in behind if isinstance(origin, ast.expr)):
            return True
    return False
