"""Every rule that mends a script asks the same question about its children, and the verdict asks it too."""

import pytest

from spawnfix import engine
from tests.model.sample import Folder, document_of, settings_of

SCRIPT = """\
import inspect, itertools, mmap, multiprocessing as mp, os
import numpy as np
{top}
def work(x):
    return {result}
if __name__ == "__main__":
    {set_up}
    {launch}
"""
MAP = "mp.Pool().map(work, [1])"
PROCESS = "mp.Process(target=work, args=(given,)).start()"
LOSSY = "class Scaler:\n    def __getstate__(self):\n        return {}"
STORE = {"store": "PRICES = {}\n", "bill": "from store import PRICES\ndef total(p=PRICES):\n    return len(p)\n"}
STEPS = {"config": "BATCH = 4\n", "model": "import config\nSTEPS = 64 // config.BATCH\n"}


def document(top, result, set_up, launch=MAP):
    return document_of(SCRIPT.format(top=top, result=result, set_up=set_up.replace("\n", "\n    "), launch=launch))


def report(top, result, set_up, launch=MAP, neighbours=None, platform="macos"):
    return engine.check(document(top, result, set_up, launch), settings_of(platform, (3, 14)), Folder(neighbours or {}))


GUESSES = {
    "the set `TAGS`": ("TAGS = {'a', 'b'}\nk = 0", "k, list(TAGS)", "k = 1"),
    "an earlier `act`": ("def act(): pass\nold = act\ndef act(): pass\nk = 0", "k()", "k = [old, act][int(input())]"),
    "call `eval`": ("k = 0", "k, eval('k')", "k = len(input())"),
    "use `__module__`": ("k = 0", "k, type(x).__module__", "k = 1"),
    "reads `MODE`": ("old = os.environ.get('MODE')\nos.environ['MODE'] = 'b'", "k, old", "k = 1"),
    "reads `FLAGS`": ("os.environ['FLAGS'] = os.environ['FLAGS'] + ' -v'", "k", "k = 1"),
    "a memory map": ("", "x.fill(k)", "k = 1\ngiven = np.frombuffer(mmap.mmap(-1, 8))", PROCESS),
    "is also the default": (
        "from store import PRICES\nfrom bill import total",
        "total(), PRICES",
        "PRICES.update(a=input())",
        MAP,
        STORE,
    ),
    "set `BATCH`": ("import config", "model.STEPS", "config.BATCH = int(input())\nimport model", MAP, STEPS),
    "the set `tags`": (
        "def main(tags):\n    mp.Process(target=lambda: print(list(tags))).start()",
        "x",
        "pass",
        "main({'a', 'b'})",
    ),
}


@pytest.mark.parametrize("words", GUESSES)
def test_only_a_fork_is_exact(words):
    finding = report(*GUESSES[words]).findings[0]
    assert finding.fix == "unsafe"
    assert words in finding.message
    finding = report(*GUESSES[words], platform="linux").findings[0]
    assert (finding.fix, finding.fix_title) == ("safe", "Fork the children")


@pytest.mark.parametrize(
    "top",
    [
        "os.environ['MODE'] = os.environ.get('MODE', 'a')",
        "mode = os.environ.get('MODE', 'a')\nos.environ['MODE'] = mode",
        "os.environ['MODE'] = 'a'\nmode = os.environ['MODE']",
    ],
)
def test_a_variable_that_each_child_sets_alike_is_no_doubt(top):
    assert report(top, "k", "k = 1").findings[0].fix == "safe"


def test_a_global_goes_along_with_the_value_that_holds_its_object():
    script = document("class Team:\n    pass\nTEAMS = [Team()]", "home in TEAMS", "home = TEAMS[int(input())]")
    fixed = engine.fix(script, settings_of("macos"), Folder({})).changes[-1].after
    assert "initargs=(home, TEAMS)" in fixed.cells[0].source


@pytest.mark.parametrize(
    ("top", "result", "set_up", "launch"),
    [
        (LOSSY, "x", "given = Scaler()", PROCESS),
        ("colours = itertools.cycle('rgb')", "next(colours)", "legend = dict(zip('ab', colours))", MAP),
        ("weights = np.ones(2)", "weights[x]", "clean = np.nan_to_num(weights, copy=False)", MAP),
        ("import fit\nscaler = fit.Scaler()\npipe = fit.Pipe(scaler)", "scaler.transform(x)", "y = pipe.fit(1)", MAP),
        ("class Pipe:\n    pass\npipe = Pipe()", "pipe.steps", "pipe >> print", MAP),
    ],
)
def test_what_may_differ_is_not_called_sound(top, result, set_up, launch):
    assert [each.verdict for each in report(top, result, set_up, launch).launches] == ["not judged"]


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("def step():\n        return k\n    given = [step], {step}", "tells them apart"),
        ("given = lambda: k\n    inspect.signature(given)", "more parameters"),
        ("class Box:\n        def get(self):\n            return k, self.__dict__\n    given = Box()", "reads `k`"),
    ],
)
def test_code_is_not_lifted_where_the_program_would_notice(body, words):
    (finding,) = report(f"def main(k):\n    {body}\n    {PROCESS}", "x", "pass", "main(1)").findings
    assert "It does not lift the code" in finding.message
    assert words in finding.message


def test_a_guard_does_not_let_a_registration_pass_a_launch():
    code = f"import multiprocessing as mp\nfrom rules import check, rule\n{{}}\n{{}}\n{MAP.replace('work', 'check')}\n"
    rules = "RULES = []\ndef rule(f):\n    RULES.append(f)\ndef check(x):\n    return len(RULES)\n"
    launch, definition = MAP.replace("work", "check"), "@rule\ndef even():\n    pass"
    for lines, fix in (((launch, definition), "unsafe"), ((definition, launch), "safe")):
        found = engine.check(document_of(code.format(*lines)), settings_of("macos"), Folder({"rules": rules}))
        assert found.findings[0].fix == fix


OWN = "class Own:\n    {}\nown = Own()"
UNKNOWN_USES = {
    "a view that a library made": ("import nx\nG = nx.graph()\nH = G.view()", "H", "G.add_edge(0, 2)", "G.is_empty()"),
    "a pen on a canvas": ("import gfx\nim = gfx.new()\npen = gfx.Draw(im)", "im", "pen.line(1)", "pen.get_ink()"),
    "a result that is kept": ("import db\nrows = db.open()", "rows", "n = rows.insert_all(1)", "n = rows.count(1)"),
    "a scaler without a copy": (
        "import fit\nX = np.ones(2)",
        "X[x]",
        "Z = fit.Scaler(copy=False).transform(X)",
        "Z = fit.Scaler().transform(X)",
    ),
    "an iterator in a loop": ("rows = iter('ab')", "list(rows)", "first = [r for r in rows]", "first = rows"),
    "a mapped method": ("G = {1: [2, 1]}", "G[1]", "r = [*map(list.sort, G.values())]", "r = [*map(len, G.values())]"),
    "a manager": (OWN.format("def __enter__(self):\n        self.on = 1"), "own.on", "with own: pass", "k = own"),
    "a cached property": (
        "import functools\n" + OWN.format("@functools.cached_property\n    def n(self):\n        return 1"),
        "own.n",
        "k = own.n",
        "k = own",
    ),
    "a property that keeps something": (
        OWN.format("@property\n    def n(self):\n        self.seen = 1"),
        "own.seen",
        "k = own.n",
        "k = own",
    ),
    "an iterator in a call": ("rows = iter('ab')", "list(rows)", "first = dict(zip('a', rows))", "first = rows"),
    "an operator": (
        OWN.format("def __or__(self, other):\n        self.next = other"),
        "own.next",
        "k = own | 1",
        "k = own",
    ),
    "a setter of a global": (
        "N = 1\n" + OWN.format("@property\n    def n(self): pass\n    @n.setter\n    def n(self, v):\n        N.x = v"),
        "N",
        "own.n = 2",
        "k = own.n",
    ),
    "a live attribute": ("import nx\nG = nx.Graph()\ndegree = G.degree", "degree", "nx.add_path(G, [1])", "k = G"),
    "a part of an array": ("raw = np.ones(4)\nX, y = np.hsplit(raw, 2)", "X[x]", "raw -= 1", "k = raw - 1"),
    "the groups of a table": (
        "import pandas as pd\ndf = pd.read_csv('a')\ngroups = df.groupby('g')",
        "groups.sum()",
        "df['w'] = 1",
        "k = df['w']",
    ),
    "an object that keeps it": (
        "STOP = []\nclass Cleaner:\n    def __init__(self, stop):\n        self.stop = stop\n"
        "    def learn(self):\n        self.stop += [1]",
        "len(STOP)",
        "k = Cleaner(STOP)",
        "k = Cleaner(list(STOP))",
    ),
    "a list of files": ("import glob\nFILES = glob.glob('*')", "FILES[x]", "np.save('a', 1)", "np.load('a')"),
    "a file that is saved again": ("best = np.loadtxt('a')", "best[x]", "np.savetxt('a', 1)", "np.savetxt('b', 1)"),
    "an index of objects": (
        "class Account:\n    pass\nALL = [Account()]\nBY_ID = {1: a for a in ALL}",
        "BY_ID[x].sum",
        "ALL[0].sum = 1",
        "ALL.append(1)",
    ),
    "a partial": (
        "import functools as f\nCUTS = [1]\nat = f.partial(max, CUTS)",
        "at()",
        "CUTS.clear()",
        "len(CUTS)",
    ),
    "an operator in place": ("STOP = {1}\nLANGS = {'en': STOP}", "x in LANGS['en']", "STOP -= {1}", "k = STOP - {1}"),
    "a field's factory": (
        "from dataclasses import field\nTAGS = []\nclass Row:\n    tags: list = field(default_factory=TAGS.copy)",
        "Row().tags",
        "TAGS.append(1)",
        "len(TAGS)",
    ),
    "a generator in an object": (
        "import random\nrng = random.Random(1)\nclass Die:\n    def __init__(s, r): s.r = r\ndie = Die(rng)",
        "die.r",
        "k = rng.random()",
        "k = rng",
    ),
    "a vocabulary": ("import collections as c\nids = c.defaultdict(lambda: len(ids))", "ids[x]", "work(1)", "k = 1"),
    "a signal's handler": (
        "import signal\nWAIT = 1\ndef late(*_):\n    raise OSError(WAIT)\nsignal.signal(14, late)",
        "x",
        "WAIT = 2",
        "OTHER = 2",
    ),
    "an error's text": (
        "WORD = 1\nclass Bad(Exception):\n    def __str__(self):\n        return WORD",
        "Bad",
        "WORD = 2",
        "OTHER = 2",
    ),
    "the first free folder": (
        "n = 0\nwhile os.path.exists(f'run{n}'):\n    n += 1\nOUT = f'run{n}'",
        "OUT",
        "os.mkdir(OUT)",
        "print(OUT)",
    ),
    "a file of settings": (
        "import configparser\ncfg = configparser.ConfigParser()\ncfg.read('a.ini')\nN = cfg.getint('a', 'n')",
        "N",
        "open('a.ini', 'w')",
        "open('b.ini', 'w')",
    ),
    "a bound method": (
        OWN.format("def keep(self, x):\n        self.x = x"),
        "own.x",
        "fn(own.keep)",
        "k = own",
    ),
    "a picked method": (
        OWN.format("def keep(self):\n        self.x = 1"),
        "own.x",
        "getattr(own, K)()",
        "k = own",
    ),
    "a print's file": (
        "import io\nHEAD = io.StringIO()",
        "HEAD.getvalue()",
        "print(file=HEAD)",
        "print(HEAD)",
    ),
    "a path that is written": (
        "import pathlib\nP = pathlib.Path('a')\nstate = P.read_text()",
        "state",
        "P.write_text('')",
        "print(P)",
    ),
    "a loop over subclasses": (
        "class A: pass\nclass B(A):\n    size = 1",
        "B().size",
        "for each in A.__subclasses__(): each.size = 2",
        "for each in A.__subclasses__(): print(each)",
    ),
    "a field that counts": (
        "from dataclasses import field\nclass Order:\n    n: int = field(default_factory=itertools.count().__next__)",
        "Order()",
        "k = Order()",
        "k = Order",
    ),
    "a mapped function": ("A = {}\ndef mark(d):\n    d[1] = 2", "A", "k = [*map(mark, [A])]", "k = [*map(len, [A])]"),
    "a silenced output": ("import io, sys", "print(x)", "sys.stdout = io.StringIO()", "out = io.StringIO()"),
    "a library's method of a class": (
        "import yaml\nclass Loader(yaml.SafeLoader):\n    pass",
        "yaml.load(x, Loader)",
        "Loader.add_constructor('!k', int)",
        "k = Loader",
    ),
    "a class's list that an instance extends": (
        "class Report:\n    rows = []\n    def __init__(self):\n        self.rows += [1]",
        "Report().rows",
        "k = Report()",
        "k = Report",
    ),
}


@pytest.mark.parametrize(("top", "result", "unknown", "harmless"), UNKNOWN_USES.values(), ids=UNKNOWN_USES)
def test_a_use_that_may_change_an_object_is_a_doubt(top, result, unknown, harmless):
    assert [each.verdict for each in report(top, result, unknown).launches] == ["not judged"]
    assert [each.verdict for each in report(top, result, harmless).launches] == ["sound"]


@pytest.mark.parametrize(
    ("top", "result", "seeded"),
    [
        ("import pandas as pd\npart = pd.read_csv('a').sample(frac=0.5)", "part", ("0.5", "0.5, random_state=0")),
        ("import torch\npass\nnet = torch.nn.Linear(2, 2)", "net(x)", ("pass", "torch.manual_seed(0)")),
        ("from sklearn.cluster import KMeans\nmodel = KMeans(2).fit(1)", "model", ("(2)", "(2, random_state=0)")),
        ("import networkx as nx\nG = nx.gnp_random_graph(9, 0.5)", "G", ("0.5", "0.5, seed=1")),
        ("import uuid\nclass Run:\n    name = uuid.uuid4().hex", "Run.name", ("uuid4()", "UUID(int=1)")),
    ],
)
def test_a_draw_at_the_top_level_is_not_called_sound(top, result, seeded):
    assert [each.verdict for each in report(top, result, "pass").launches] != ["sound"]
    assert [each.verdict for each in report(top.replace(*seeded), result, "pass").launches] == ["sound"]


@pytest.mark.parametrize(
    ("top", "result", "set_up"),
    [
        ("X = np.ones(2)", "X[x]", "y = np.divide(X, 2, X)"),
        ("import torch\nnet = torch.load('a')", "net.parameters()", "torch.nn.init.zeros_(net.head.bias)"),
        ("STOP = {1}\ndef stop_words():\n    return STOP", "x in STOP", "words = stop_words()\nwords |= {2}"),
    ],
)
def test_a_change_by_a_roundabout_way_is_found(top, result, set_up):
    assert [each.rule for each in report(top, result, set_up).findings] == ["parent-only-global"]


@pytest.mark.parametrize(
    ("top", "result", "later"),
    [
        ("STEPS = []\ndef step(f):\n    STEPS.append(f)", "len(STEPS)", "@step\ndef double(x): pass"),
        ("class Model: pass", "Model.__subclasses__()", "class Lasso(Model): pass"),
        ("", "sum(x, 1)", "from numpy import *"),
    ],
)
def test_a_guard_is_unsafe_if_the_children_would_notice_later_code(top, result, later):
    def fix_of(end):
        code = f"import multiprocessing as mp\n{top}\ndef work(x):\n    return {result}\n{MAP}\n{end}\n"
        return engine.check(document_of(code), settings_of("macos"), Folder({})).findings[0].fix

    assert (fix_of(later), fix_of("")) == ("unsafe", "safe")


@pytest.mark.parametrize(
    ("view", "words"),
    [
        ("np.frombuffer(whole)", "a view of `whole`"),
        ("pd.DataFrame(whole, copy=False)", "spawnfix_support.py"),
        ("np.lib.stride_tricks.sliding_window_view(whole, 2)", "spawnfix_support.py"),
    ],
)
def test_views_are_not_sent_apart(view, words):
    set_up = f"whole = np.load(input())\npart = {view}"
    found = report("import pandas as pd", "np.copyto(whole, 1, out=whole), part", set_up).findings
    assert words in found[-1].message
    assert (found[-1].fix is None) is ("frombuffer" in view)


SPAWN = "mp.get_context('spawn').Process(target=work, args=(STATS,)).start()"


@pytest.mark.parametrize(
    ("top", "result", "set_up", "words"),
    [
        ("STATS = {}", "x.update(n=1), STATS['n']", "pass", "has always run with two objects"),
        ("STATS = {}", "STATS.update(n=1), x['n']", "pass", "has always run with two objects"),
        ("STATS = 1\nnp.random.seed(1)", "np.random.rand()", "np.random.seed(2)", "all children draw the same"),
    ],
)
@pytest.mark.parametrize("platform", ["macos", "linux"])
def test_a_script_that_asks_for_spawn_and_runs_is_only_changed_on_request(top, result, set_up, words, platform):
    (finding,) = report(top, result, set_up, SPAWN, platform=platform).findings
    assert finding.fix == "unsafe"
    assert words in finding.message


@pytest.mark.parametrize(
    ("top", "result", "set_up"),
    [
        ("STATS = {}", "x.update(rank=1), STATS['size']", "pass"),
        ("STATS = 1", "np.random.rand()", "np.random.seed(2)"),
        ("STATS = 1\nnp.random.seed(2)", "np.random.rand()", "np.random.seed(2)"),
    ],
)
def test_a_script_that_asks_for_spawn_may_be_right_as_it_is(top, result, set_up):
    found = report(top, result, set_up, SPAWN)
    assert not found.findings
    assert [launch.verdict for launch in found.launches] == ["not judged"]


FILL = "TABLE = {}\ndef fill(x=0):\n    TABLE[x] = 1\n"
COMMANDS = "TABLE = {}\nclass Shell:\n    def do_fill(self):\n        TABLE[1] = 1"


@pytest.mark.parametrize(
    ("top", "result", "set_up", "harmless"),
    [
        (f"{FILL}import attrs\nclass Row:\n    a = attrs.field(converter=fill)", "TABLE[x]", "pass", ("=fill", "=int")),
        (COMMANDS, "TABLE[x]", "getattr(Shell(), 'do_' + input())()", ("getattr(Shell(), ", "print(")),
        (f"{FILL}import unittest", "TABLE[x]", "unittest.main(exit=False)", ("unittest.main", "dict")),
        ("NEW = os.path.exists('a')\nos.makedirs('a', exist_ok=True)", "NEW", "pass", ("dirs('a'", "dirs('b'")),
        ("import typing\nclass Row:\n    a: 'N'", "typing.get_type_hints(Row)", "N = int", ("'N'", "'int'")),
    ],
)
def test_a_change_that_no_call_shows_is_a_doubt(top, result, set_up, harmless):
    assert [each.verdict for each in report(top, result, set_up).launches] == ["not judged"]
    found = report(top.replace(*harmless), result, set_up.replace(*harmless))
    assert [each.verdict for each in found.launches] == ["sound"]


def test_a_launch_that_a_library_calls_may_come_after_any_change():
    test = f"import unittest\nclass Test(unittest.TestCase):\n    def test_it(self):\n        {MAP}"
    for top, verdict in ((FILL, "not judged"), ("TABLE = {}\n", "sound")):
        found = report(top + test, "TABLE[x]", "pass", "unittest.main()")
        assert [each.verdict for each in found.launches] == [verdict]


@pytest.mark.parametrize(
    ("module", "set_up"),
    [
        ("import glob, os\nrun = len(glob.glob('run*'))\ndef prepare():\n    os.mkdir('run')", "lib.prepare()"),
        ("import torch\nrun = torch.nn.Linear(2, 1)", "pass"),
    ],
)
def test_a_neighbours_value_that_a_new_import_would_change_is_sent(module, set_up):
    (finding,) = report("import lib", "lib.run", set_up, neighbours={"lib": module}).findings
    assert "`lib.run` is made anew" in finding.message


def test_a_guard_does_not_let_an_import_pass_the_set_up_that_it_reads():
    modules = {
        "settings": "RATE = 1\ndef load():\n    global RATE\n    RATE = len(input())\n",
        "middle": "from settings import RATE\n",
        "scoring": "from middle import RATE\ndef work(x):\n    return RATE\n",
    }
    code = f"import multiprocessing as mp\nimport settings\nsettings.load()\nfrom scoring import work\n{MAP}\n"
    finding = engine.check(document_of(code), settings_of("macos"), Folder(modules)).findings[0]
    assert finding.fix == "unsafe"
    assert "set `RATE` in the parent alone" in finding.message


def test_a_sample_of_a_table_is_a_draw():
    top = "import pandas as pd\nnp.random.seed(1)\ndf = pd.read_csv('a')"
    (finding,) = report(top, "df.sample(5)", "work(0)").findings
    assert "Only the parent draws" in finding.message
    assert not report(top, "df.sample(5)", "pass").findings
    assert not report("class Grid:\n    def sample(self, n): pass\nP = Grid().sample(5)", "P", "pass").findings


def test_a_named_tuple_that_the_parent_changes_is_no_plain_value():
    top = "import collections\nRun = collections.namedtuple('Run', 'a b')"
    (finding,) = report(top, "Run(x)", "Run.__new__.__defaults__ = (input(),)").findings
    assert finding.fix == "unsafe"
    assert "a child makes it as it was" in finding.message
