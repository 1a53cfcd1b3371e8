"""Follows shell code from top to bottom, and lists the commands that it may run. Nothing is executed.

Every branch is taken, and a variable keeps what all of them agree on.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from spawnfix.documents.bash.expansion import Expander
from spawnfix.documents.bash.state import Items, State
from spawnfix.documents.bash.tree import Node, ShellSyntaxError, parse_shell
from spawnfix.documents.bash.values import HOLE, OWN_FOLDER, UNKNOWN, Value, computed, joined
from spawnfix.documents.bash.wrappers import SHELLS, program_name, unwrapped

_MOST_COMMANDS = 5_000
"""After this many, no loop is repeated and no function or quoted command is entered."""
_MOST_TURNS = 8
_MOST_NESTED = 5
_ENVIRONMENT_FILE = re.compile(r"activate|conda|bashrc|profile")
_COUNTED = re.compile(r"([A-Za-z_]\w*) *(?:\+\+|--|[-+*/]?=(?!=))|(?:\+\+|--)([A-Za-z_]\w*)")
_FIELD = re.compile(r"\S+")


@dataclass(frozen=True)
class Call:
    """One command, with its words as the program gets them. Wrappers such as `nohup` are taken off."""

    words: tuple[Value, ...]
    folder: str
    carrier: str = ""
    """This program, such as `srun` or `ssh`, runs it somewhere else."""
    is_stored: bool = False
    """The words are only the value of a variable, which may be run in a way that was not followed."""


def trace(code: Value, file_name: str | None = None) -> list[Call]:
    """Returns a command once for each time that it was reached. Raises `ShellSyntaxError`."""
    state = State()
    if file_name:
        state.variables = dict.fromkeys(("0", "BASH_SOURCE"), (computed(f"{OWN_FOLDER}/{file_name}"),))
    trail = _Trail()
    _Shell(code, state, trail).run(parse_shell(code.text))
    for name, (home, body) in list(trail.functions.items()):
        if body not in trail.entered:
            _Shell(home, state.copy(), trail).call(name, None)
    return trail.calls


class _Trail:
    """What all the shells of one script share."""

    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.functions: dict[str, tuple[Value, Node]] = {}
        self.entered: set[Node] = set()
        self.steps = 0

    @property
    def is_long(self) -> bool:
        return self.steps > _MOST_COMMANDS


@dataclass
class _Shell:
    code: Value
    state: State
    trail: _Trail
    carrier: str = ""
    depth: int = 0
    hidden: dict[str, Items | None] | None = None
    """In a function, this has the outer values of its local variables."""
    output: Value = UNKNOWN
    """The last command printed this."""

    @property
    def _expander(self) -> Expander:
        return Expander(self.code, self.state, self._output_of)

    def _text(self, node: Node) -> str:
        return self.code.text[node.start : node.end]

    def _copy(self) -> "_Shell":
        return replace(self, state=self.state.copy())

    def run(self, node: Node) -> None:
        match node.kind:
            case "command":
                self._command(node, [])
            case "redirected_statement":
                self._redirected(node)
            case "variable_assignment":
                self._assign(node)
            case "declaration_command":
                self._declare(node)
            case "unset_command":
                for name in node.children[1:]:
                    self.state.assign(self._text(name), ())
            case "function_definition":
                if (title := node.first("name")) and (body := node.first("body")):
                    self.trail.functions[self._text(title)] = self.code, body
            case "subshell":
                self._copy()._run_all(node.children)
            case "pipeline":
                for child in node.children:
                    self._copy().run(child)
                self.output = UNKNOWN
            case "list":
                self._list(node)
            case "if_statement":
                self._if(node)
            case "case_statement":
                self._one_of([[], *([item] for item in node.children if item.kind == "case_item")])
            case "for_statement":
                self._for(node)
            case "while_statement" | "c_style_for_statement":
                self._run_all(node.all("initializer"))
                self._forget_counted(" ".join(map(self._text, node.all("update"))))
                self._repeat([child for child in node.children if child.role != "initializer"])
            case "compound_statement" | "arithmetic_expansion" if self._text(node).startswith(("((", "$((")):
                self._forget_counted(self._text(node))
            case "command_substitution":
                self._output_of(node)
            case _:
                self._run_all(node.children)

    def _run_all(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            self.run(node)

    def _one_of(self, branches: list[list[Node]]) -> None:
        shells = [self._copy() for _ in branches]
        for shell, branch in zip(shells, branches, strict=True):
            shell._run_all(branch)
        self.state.become_one_of([shell.state for shell in shells])
        self.output = UNKNOWN

    def _list(self, node: Node) -> None:
        """Takes it that a command before `&&` succeeds, unless it is a test."""
        left, operator, *right = node.children
        self.run(left)
        if operator.kind == "&&" and not self._text(left).startswith(("[", "test ", "!", "((", "grep ", "command ")):
            self._run_all(right)
        else:
            output = self.output
            self._one_of([[], right])
            self.output = output

    def _if(self, node: Node) -> None:
        others = [child for child in node.children if child.kind in ("elif_clause", "else_clause")]
        self._run_all(node.all("condition"))
        branches = [[child for child in node.children if child not in others and child.role != "condition"]]
        branches += [[other] for other in others]
        if not any(other.kind == "else_clause" for other in others):
            branches.append([])
        self._one_of(branches)

    def _for(self, node: Node) -> None:
        name = "".join(map(self._text, node.all("variable")))
        values = self._expander.words(node.all("value"))
        is_listed = 0 < len(values) <= _MOST_TURNS and not any(set(each.text) & {HOLE, "*", "{"} for each in values)
        if is_listed and not self.trail.is_long:
            for value in values:
                self.state.assign(name, (value,))
                self._run_all(node.all("body"))
        else:
            self.state.assign(name, (UNKNOWN,))
            self._repeat(node.all("body"))

    def _repeat(self, body: list[Node]) -> None:
        """A second turn shows the commands with what the first has changed."""
        self._one_of([[], body])
        if not self.trail.is_long:
            self._one_of([[], body])

    def _forget_counted(self, arithmetic: str) -> None:
        for before, after in _COUNTED.findall(arithmetic):
            self.state.assign(before or after, (UNKNOWN,))

    def _assign(self, node: Node) -> None:
        self.trail.steps += 1
        target, operator, *rest = node.children
        name, bracket, _ = self._text(target).partition("[")
        old = self.state.variables.get(name, (UNKNOWN,))
        is_added = operator.kind == "+="
        if rest and rest[0].kind == "array":
            words = tuple(self._expander.words(rest[0].children[1:-1]))
            items = (*old, *words) if is_added else words
        else:
            value = self._expander.whole(operator.end, node.end, rest)
            words = tuple(value.part(*found.span()) for found in _FIELD.finditer(value.text))
            items = (joined([*old[:1], value]), *old[1:]) if is_added else (value,)
        self.state.assign(name, (UNKNOWN,) if bracket else items)
        self._record(words, is_stored=True)

    def _declare(self, node: Node) -> None:
        keyword, *declared = node.children
        for child in declared:
            if keyword.kind == "local" and self.hidden is not None:
                name = self._text(child).partition("=")[0]
                self.hidden.setdefault(name, self.state.variables.get(name))
            self.run(child)

    def _redirected(self, node: Node) -> None:
        body = node.first("body")
        redirects = [child for child in node.children if child is not body]
        # The grammar gives a redirection to a whole list or pipeline, where the shell gives it to the last command.
        while body and body.kind in ("list", "pipeline") and any(map(_feeds_command, redirects)):
            self._run_all(body.children[:-1])
            body = body.children[-1]
        if body and body.kind == "command":
            self._command(body, redirects)
        elif body:
            self.run(body)
        for redirect in redirects:
            self._run_all([each for each in redirect.children if each.role == "right" or each.kind == "pipeline"])

    def _command(self, node: Node, redirects: list[Node]) -> None:
        self.trail.steps += 1
        nodes = [child for child in node.children if child.role in ("name", "argument")]
        for redirect in redirects:
            nodes += _arguments_after(redirect)
        expanded = self._expander.words(nodes)
        if expanded and expanded[0].text == ":":  # As in `: ${NAME:=default}`.
            self._record(expanded[1:], is_stored=True)
            return
        words, carrier = self._record(expanded)
        self._run_all([child for child in node.children if child.kind == "subshell"])
        name = program_name(words[0]) if words else ""
        texts = [word.text for word in words]
        self.output = self._printed(name, words[1:])
        if name in SHELLS or (carrier and not words):
            child = replace(self._copy(), carrier=carrier, hidden=None)
            child._run_all([each for each in node.children if each.kind == "variable_assignment"])
            flags = [position for position, text in enumerate(texts[:-1]) if re.fullmatch(r"-[a-z]*c", text)]
            if script := words[flags[0] + 1] if flags else self._here_document(redirects):
                child._run_text(script)
        elif name == "eval":
            self._run_text(joined(words[1:], " "))
        elif texts and texts[0] in self.trail.functions:
            self.call(texts[0], words[1:])
        else:
            self._builtin(name, texts[1:])

    def _record(self, words: Sequence[Value], *, is_stored: bool = False) -> tuple[tuple[Value, ...], str]:
        inner, carrier = unwrapped(words)
        carrier = self.carrier or carrier
        if inner:
            self.trail.calls.append(Call(inner, self.state.folder, carrier, is_stored))
        return inner, carrier

    def _builtin(self, name: str, arguments: list[str]) -> None:
        state = self.state
        operands = [each for each in arguments if not each.startswith("-")]
        if name in ("cd", "pushd", "popd"):
            state.move(name, "-" if arguments == ["-"] else next(iter(operands), None))
        elif name == "shift" and state.arguments is not None:
            count = arguments[0] if arguments else "1"
            is_counted = re.fullmatch("[0-9]", count) and UNKNOWN not in state.arguments[: int(count)]
            state.arguments = state.arguments[int(count) :] if is_counted else (UNKNOWN,)
        elif name in ("read", "readarray", "mapfile", "getopts") or (name == "printf" and "-v" in arguments):
            for operand in operands:
                state.assign(operand, (UNKNOWN,))
        elif name == "exit":
            state.has_exited = True
        elif name == "let":
            self._forget_counted(" ".join(arguments))
        elif name in ("source", ".") and not _ENVIRONMENT_FILE.search(" ".join(operands[:1])):
            for variable, items in state.variables.items():  # The other file may set any of them.
                state.variables[variable] = tuple(item.as_setting() for item in items)

    def _printed(self, name: str, arguments: tuple[Value, ...]) -> Value:
        """Knows the commands by which a script finds its own folder."""
        match name, [each.text for each in arguments if not each.text.startswith("-")]:
            case "pwd", []:
                return computed(self.state.folder)
            case "realpath" | "readlink", [path]:
                return computed(self.state.path_to(path))
            case "dirname", [path]:
                return computed(f"{path}/..")
        return UNKNOWN

    def _output_of(self, substitution: Node) -> Value:
        shell = replace(self._copy(), output=UNKNOWN)
        shell._run_all(substitution.children)
        return shell.output

    def _here_document(self, redirects: list[Node]) -> Value | None:
        for redirect in redirects:
            parts = {child.kind: child for child in redirect.children}
            if body := parts.get("heredoc_body"):
                if set(self._text(parts["heredoc_start"])) & set("'\"\\"):
                    return self.code.part(body.start, body.end)
                return self._expander.whole(body.start, body.end, body.children, quoted=True)
        return None

    def _run_text(self, script: Value) -> None:
        if self.depth < _MOST_NESTED and not self.trail.is_long:
            with suppress(ShellSyntaxError):
                replace(self, code=script, depth=self.depth + 1).run(parse_shell(script.text))

    def call(self, name: str, arguments: Items | None) -> None:
        code, body = self.trail.functions[name]
        if self.depth >= _MOST_NESTED or (self.trail.is_long and body in self.trail.entered):
            return
        self.trail.entered.add(body)
        outer, self.state.arguments = self.state.arguments, arguments
        hidden: dict[str, Items | None] = {}
        replace(self, code=code, depth=self.depth + 1, hidden=hidden).run(body)
        self.state.arguments = outer
        for variable, items in hidden.items():
            self.state.variables.pop(variable, None)
            if items is not None:
                self.state.assign(variable, items)


def _arguments_after(redirect: Node) -> list[Node]:
    """The grammar takes the words after a redirection's target for more targets."""
    return [*redirect.all("destination")[1:], *redirect.all("argument")]


def _feeds_command(redirect: Node) -> bool:
    return redirect.kind == "heredoc_redirect" or bool(_arguments_after(redirect))
