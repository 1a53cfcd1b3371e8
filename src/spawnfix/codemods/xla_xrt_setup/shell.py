"""Takes XRT's installers out of a shell line, keeping the rest of it as it was written."""

import re
from dataclasses import dataclass

_WORD = re.compile(r"""&&|\|\||;|#.*|(?:"[^"]*"|'[^']*'|\\[^\n]|&(?!&)|\|(?!\|)|[^\s;&|\\])+""")
_SEPARATORS = ("&&", "||", ";")
_XRT_WHEEL = re.compile(
    r"tpu-pytorch/wheels|torch_xla-(?:1\.\d|2\.0|nightly)[^/]*\.whl|^torch[-_]xla(?:\[\w+\])?[=~]=(?:1\.|2\.0)"
)
_CLIENT = re.compile(r"cloud[-_]tpu[-_]client\b")
_OLD_TORCH = re.compile(r"torch[=~]=(?:[01]\.|2\.0)")
_TORCH_FAMILY = re.compile(r"(torch(?:vision|audio|text|data|[-_]xla)?)(?:[=~<>]=?.*)?$")
_TAKES_VALUE = ("-f", "--find-links", "-i", "--index-url", "--extra-index-url", "-t", "--target")
_RUNNERS = re.compile(r"(?:.*/)?(?:curl|wget|python[\d.]*|run|rm|chmod|\{sys\.executable\})$")


@dataclass(frozen=True)
class Rewrite:
    kept: str
    """What is left of the line; empty if nothing is."""
    installs: bool
    """Whether it installed torch_xla."""
    is_xrt: bool
    """False if it only pins or removes torch, which is a fault only beside an XRT installer."""
    condition: str = ""
    """A test such as `[ -d /content ] && ` that it ran under."""


def without_xrt(line: str, imported: frozenset[str]) -> Rewrite | None:
    """None if the line has nothing to do with it. A pinned package that the program imports stays, without its pin."""
    commands: list[list[re.Match[str]]] = [[]]
    for word in _WORD.finditer(line):
        if word[0] in _SEPARATORS:
            commands.append([])
        elif not word[0].startswith("#"):
            commands[-1].append(word)
    commands = [words for words in commands if words]
    results = [_command(line, words, imported) for words in commands]
    if not any(results):
        return None
    kept, position, condition = "", 0, ""
    for words, result in zip(commands, results, strict=True):
        if rest := result.kept if result else line[words[0].start() : words[-1].end()]:
            kept += (line[position : words[0].start()] if kept else "") + rest
        position = words[-1].end()
    if re.fullmatch(r"\[ [^]]* \]|test [^;&|]*", kept):
        kept, condition = "", f"{kept} && " if "&&" in line else ""
    found = [result for result in results if result]
    kept += line[position:].rstrip() if kept else ""
    return Rewrite(kept, any(r.installs for r in found), any(r.is_xrt for r in found), condition)


def _command(line: str, matches: list[re.Match[str]], imported: frozenset[str]) -> Rewrite | None:
    words = [match[0].strip("\"'") for match in matches]
    program = words[1] if words[0] == "sudo" and words[1:] else words[0]
    if any(re.search(r"env[-_]setup\.py", word) for word in words) and _RUNNERS.match(program):
        return Rewrite("", installs=any(word.startswith(("python", "run", "{")) for word in words), is_xrt=True)
    if program in ("export", "env", "set_env") and len(words) > 1 and re.match(r"XRT_TPU_CONFIG\b", words[1]):
        return Rewrite("", installs=False, is_xrt=True) if len(words) == 2 or "=" not in words[1] else None
    if program in ("curl", "wget", "gsutil") and any(map(_XRT_WHEEL.search, words)):
        return Rewrite("", installs=False, is_xrt=True)
    for index, word in enumerate(words[1:], 1):
        if word in ("install", "uninstall") and any(re.search(r"\bpip[\d.]*$", w) for w in words[:index]):
            return _pip(line, matches, words, index, imported)
    return None


def _pip(
    line: str, matches: list[re.Match[str]], words: list[str], verb: int, imported: frozenset[str]
) -> Rewrite | None:
    last = next((i for i, word in enumerate(words) if re.match(r"[\d&]?>|\|", word)), len(words))
    packages = [i for i in range(verb + 1, last) if not words[i].startswith("-") and words[i - 1] not in _TAKES_VALUE]
    wheels = [i for i in packages if _XRT_WHEEL.search(words[i])]
    new = {i: "" for i in packages if i in wheels or _CLIENT.match(words[i])}
    is_xrt = bool(new) and words[verb] == "install"
    if wheels or words[verb] == "uninstall" or any(_OLD_TORCH.match(words[i]) for i in packages):
        for i in packages:
            if family := _TORCH_FAMILY.match(words[i]):
                stays = family[1] in imported & {"torchtext", "torchdata"} and words[verb] == "install"
                new[i] = family[1] if stays else ""
    if not new:
        return None
    kept = line[matches[0].start() : matches[0].end()]
    for i, match in enumerate(matches[1:], 1):
        if written := new.get(i, match[0]):
            kept += line[matches[i - 1].end() : match.start()] + written
    is_empty = all(new.get(i) == "" for i in packages)
    return Rewrite("" if is_empty else kept, installs=is_xrt and bool(wheels), is_xrt=is_xrt)
