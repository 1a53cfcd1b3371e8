"""The tracer gives a command the words that bash gives it, and a hole for what it cannot know."""

import subprocess

import pytest

from spawnfix.documents.bash.tracing import trace
from spawnfix.documents.bash.tree import ShellSyntaxError
from spawnfix.documents.bash.values import HOLE, OWN_FOLDER, START, written


def calls(code, name="show"):
    found = trace(written(code, 0, len(code)), "run.sh")
    return [call for call in found if call.words[0].text == name and not call.is_stored]


def arguments(code):
    return [[word.text.replace(HOLE, "?") for word in call.words[1:]] for call in calls(code)]


@pytest.mark.parametrize(
    "code",
    [
        """show a "b c" 'd $e' f\\ g "" "\\$h \\n" é""",
        'A=1; B=2; C=x; show $A$B/y$C.py --a=${A}0 "$A $B" " $A"',
        'B="1  2"; ARGS="--a $B \\\n --c\n--d"; show $ARGS "$ARGS"',
        'A=(x "y z"\n # no\n w); A+=(v); show "${A[@]}" ${A[@]} $A ${A[1]}',
        'A=x; A+=" y"; export B=$A; declare -r C=3; show $B $C',
        'A=; B=1; show ${A:-a} ${A-b} ${B:-c} ${UNSET_1:-"d"} ${UNSET_2:=e} $UNSET_2',
        "A=1; A=2 show $A; (A=3); A=4 | cat; show $A; unset A; show $A x",
        'f() { local A=$1; shift; show $A "$@" ${3:-z}; }; A=0; f 1 2 "3 4"; show $A',
        "for a in 1 2; do for b in x y; do show $a$b; done; done",
        "show a 2>/dev/null b \\\n c; true && show d 2>/dev/null e",
        'A=1; C="show $A"; $C 2; eval "$C 3"; bash -c "$C 4"',
        'A=1; bash <<END\nshow $A "b c"\nEND\nbash <<"END"\nA=2; show $A\nEND',
        "P=a/b/c; show ${P%/*} \\",
        "if true; then A=1; else exit 1; fi; show $A",
    ],
)
def test_the_words_are_those_of_bash(code):
    show = """show() { printf '%s\\1' "$@"; printf '\\2'; }; export -f show\n"""
    printed = subprocess.run(["bash", "-c", f"{show}{code}\n"], capture_output=True, text=True, check=True).stdout
    assert arguments(code) == [call.split("\1")[:-1] for call in printed.split("\2")[:-1]]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('show $1 "$@" $HOME/x $(date) $((1 + 2))', [["?", "?", "?/x", "?", "?"]]),
        ("A=1; if x; then A=2; fi; show $A", [["?"]]),
        ('A=1; [ -n "$1" ] && A=$1; show $A', [["?"]]),
        ("A=1; case $1 in a) A=2;; esac; show $A", [["?"]]),
        ('A="a b"; if x; then A="$A c"; fi; show $A', [["a", "b", "?"]]),
        ("A=1; read A; B=1; ((B++)); show $A $B", [["?", "?"]]),
        ("A=1; while x; do show $A; A=2; done", [["1"], ["?"]]),
        ("never_called() { show $1; }", [["?"]]),
        ("again() { again; }; again; show", [[]]),
        ("cat <<END\nshow a\nEND\n# show b\necho show c", []),
        ("nohup env -u A B=1 timeout 5h uv run --with deepspeed show a &", [["a"]]),
        ("A=`a . | awk '{print $3}'`\nB=1\nC=`b`\nshow $B", [["1"]]),
    ],
)
def test_what_is_not_known_is_a_hole(code, expected):
    assert arguments(code) == expected


def test_a_value_keeps_its_place():
    code = '# é\nPORT=28514\nARGS="--port=$PORT --other ${OTHER:-1}"\neval "show $ARGS"'
    _, port, _, other = calls(code)[0].words
    assert port.part(len("--port=")).span == (code.index("28514"), code.index("\nARGS"))
    assert (port.is_setting, other.is_setting) == (False, True)


@pytest.mark.parametrize(
    ("code", "folder"),
    [
        ("cd a && cd b || exit", f"{START}/a/b"),
        ("(cd a); pushd b; popd; cd c; cd -", START),
        ("if x; then cd a; cd ..; fi", START),
        ("if x; then cd a; fi", HOLE),
        ('cd "$(dirname "$0")/.."', f"{OWN_FOLDER}/.."),
        ('D=$(cd "$(dirname "${BASH_SOURCE[0]}")" &>/dev/null && pwd); cd $D/a', f"{OWN_FOLDER}/a"),
        ('cd "$(dirname "$(readlink -f "$0")")"', OWN_FOLDER),
    ],
)
def test_folder(code, folder):
    assert calls(f"{code}\nshow")[0].folder == folder


@pytest.mark.parametrize("code", ["srun -N 2 torchrun", "srun bash -c 'torchrun'", "ssh host <<END\ntorchrun\nEND"])
def test_carrier(code):
    assert calls(code, "torchrun")[0].carrier == code.split()[0]


def test_a_script_that_explodes_is_still_followed():
    doubling = "A=x\n" + "A=$A$A\n" * 100
    loops = "for a in 1 2 3 4 5 6 7 8; do " * 12 + "x; " + "done; " * 12
    assert arguments(f"{doubling}{loops}show $B") == [["?"]]


@pytest.mark.parametrize("code", ["a\nif b; then", "a\n" + "(" * 1000 + " a " + ")" * 1000 + ")"])
def test_syntax_error(code):
    with pytest.raises(ShellSyntaxError) as raised:
        calls(code)
    assert raised.value.line == 2
