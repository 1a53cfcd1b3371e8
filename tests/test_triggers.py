"""The shortcuts that spare files and rules never cost a finding."""

from collections import defaultdict
from pathlib import Path

import pytest

from spawnfix.batch.search import needs_reading
from spawnfix.codemods.registry import RULES, can_fire
from spawnfix.disk.discovery import Input
from spawnfix.disk.files import DiskFiles
from spawnfix.documents import storage
from spawnfix.program import Program
from spawnfix.project.project import Project
from spawnfix.semantics.related import related_to
from spawnfix.settings import Platform, Settings
from spawnfix.syntax.module import module_of
from spawnfix.syntax.nodes import where
from spawnfix.triggers import TRIGGERS, code_may_matter, may_matter
from tests.harness.cells import build_notebook, parse_cells
from tests.harness.golden import GoldenCase, golden_cases
from tests.model.sample import program_of


@pytest.mark.parametrize("case", golden_cases(), ids=lambda case: case.name)
def test_nothing_that_is_skipped_has_a_finding(case: GoldenCase, tmp_path: Path) -> None:
    path = case.write(tmp_path)
    document = storage.read(path, path.read_bytes())
    is_read = needs_reading(Input(path, named=False)) and code_may_matter(document)
    for platform in (Platform.LINUX, Platform.MACOS):
        for program in Program(Project(document, Settings(platform=platform), DiskFiles())).document_entries:
            skipped = [name for name in RULES if not (is_read and can_fire(name, program))]
            assert [name for name in skipped if list(RULES[name].check(program))] == []


def test_each_trigger_names_its_rule() -> None:
    assert [rule.name for rule in RULES.values()] == list(TRIGGERS)
    assert "registry" not in RULES


@pytest.mark.parametrize("word", ["multiprocessing", "num_workers", "env-setup.py", "--local-rank", "xm.rendezvous"])
def test_a_word_is_found_at_either_end(word: str) -> None:
    assert may_matter(f"{word} x".encode(), is_notebook=False)
    assert may_matter(f"x {word}".encode(), is_notebook=False)


@pytest.mark.parametrize(
    "text", ["", "_workers", "max_rank = a.b - c", "parser.parse_args()", "sys.stdout", "ContextManager"]
)
def test_other_scripts_are_skipped(text: str) -> None:
    assert not may_matter(text.encode(), is_notebook=False)


def test_a_comment_does_not_get_a_notebook_parsed() -> None:
    data = build_notebook(parse_cells("--- code\n# !pip install torch_xla\nprint(1)\n"))
    assert may_matter(data, is_notebook=True)
    assert not code_may_matter(storage.read(Path("lesson.ipynb"), data))


@pytest.mark.parametrize("case", golden_cases(), ids=lambda case: case.name)
def test_no_statement_that_is_skipped_runs_or_holds_the_node(case: GoldenCase, tmp_path: Path) -> None:
    path = case.write(tmp_path)
    project = Project(storage.read(path, path.read_bytes()), Settings(), DiskFiles())
    assert missed_by_related(project) == []


@pytest.mark.parametrize(
    "lines",
    [
        "table = []\nalias = table\nalias.append(work)\ntable[0]()",
        "table = []\ndef keep(job):\n    table.append(job)\nkeep(work)\ntable[0]()",
        "table = {}\ndef keep(where, job):\n    where['a'] = job\nkeep(table, work)\ntable['a']()",
        "class Box:\n    def put(self, job):\n        self.job = job\nbox = Box()\nbox.put(work)\nbox.job()",
        "def choose():\n    global job\n    job = work\nchoose()\njob()",
        "globals()['work']()",
        "table = []\nverbs = {'add': lambda job: table.append(job)}\nverbs['add'](work)\ntable[0]()",
        "table = []\ndef keep(job):\n    table.append(job)\nverbs = [keep]\nadd = verbs[0]\nadd(work)\ntable[0]()",
        "def keep(job):\n    global kept\n    kept = job\nverbs = {'add': keep}\nverbs['add'](work)\nkept()",
        "def put(f):\n    import lib\n    lib.keep(f)\ndef go():\n    import lib\n    lib.kept[0]()\nput(work)\ngo()",
    ],
)
def test_a_function_is_called_however_it_got_there(lines: str) -> None:
    program = program_of(f"def work():\n    pass\n{lines}\n", lib="kept = []\ndef keep(job):\n    kept.append(job)")
    work, *_, last = program.index.statements
    assert last in program.statements_running(work.body[0])


def missed_by_related(project: Project) -> list[str]:
    program = Program(project)
    having = defaultdict(set)
    for statement in program.index.statements:
        graph = program.graph_at(statement, False)
        for node in (*graph.functions, *graph.classes):
            having[node].add(statement)
        for held in graph.variables.values():
            for node in held.possible:
                having[node].add(statement)
    missed = []
    for node, statements in having.items():
        if module_of(node) is program.main:
            skipped = statements - set(related_to(Program(project), program.main, [node]))
            missed += [f"{where(statement)} has {where(node)}" for statement in skipped]
    return missed
