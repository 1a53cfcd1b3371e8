"""Shell scripts as files of a run, and the verdicts on their commands."""

import json
import stat
import subprocess
import sys

import pytest

from spawnfix.disk.files import DiskFiles
from spawnfix.documents import storage
from spawnfix.processes.command_scripts import started_scripts
from spawnfix.program import Program
from spawnfix.project.project import Project
from spawnfix.settings import Settings
from tests.harness.cells import Cell, build_notebook
from tests.harness.command import findings_of, read_tree, run_cleanly, spawnfix, write_tree

DEAF = b"""import argparse
import torch.distributed as dist

parser = argparse.ArgumentParser()
parser.add_argument("--local_rank", type=int, default=0)
dist.init_process_group("gloo")
print(parser.parse_args().local_rank)
"""


def verdicts(folder, name):
    launches = json.loads(run_cleanly(folder, "--launches", "--output-format", "json", name).stdout)
    assert {launch["start_method"] for launch in launches} <= {"subprocess"}
    return [(launch["launcher"], launch["reason"] or launch["verdict"]) for launch in launches]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("python job.py; pip install deepspeed; command -v torchrun; torchrun --help; MODE=deepspeed", []),
        ("torchrun job.py", [("torchrun", "sound")]),
        ("deepspeed --num_gpus 2 --module job", [("deepspeed", "sound")]),
        ("accelerate launch --multi_gpu --config_file one.yaml job.py", [("accelerate launch", "sound")]),
        ("accelerate launch --config_file two.yaml job.py", [("accelerate launch", "it spans several nodes")]),
        ("P=29501; torchrun --master_port $P job.py", [("torchrun", "faulty")]),
        ("torchrun deaf.py", [("torchrun", "faulty")]),
        ("deepspeed deaf.py", [("deepspeed", "sound")]),
        ("torchrun missing.py", [("torchrun", "its script was not found")]),
        ("torchrun --nnodes $1 job.py", [("torchrun", "its number of nodes is not known")]),
        ("mpirun -n 2 torchrun job.py", [("torchrun", "`mpirun` runs it")]),
        ("python3.6 -m torch.distributed.run job.py", [("torchrun", "its Python is too old for torch 2")]),
        ("torchrun --master_port 1 job.py # spawnfix: ignore", [("torchrun", "a finding of fixed-port is ignored")]),
        (
            "if a; then RUN=torchrun; else RUN=python; fi; $RUN job.py",
            [("torchrun", "it is kept in a variable, whose use could not be followed")],
        ),
    ],
)
def test_verdict(code, expected, tmp_path):
    configs = {"one.yaml": b"num_machines: 1\n", "two.yaml": b"num_machines: 2\n"}
    write_tree(tmp_path, {"run.sh": code.encode(), "job.py": b"", "deaf.py": DEAF, **configs})
    assert verdicts(tmp_path, "run.sh") == expected


def test_verdicts_in_a_notebook(tmp_path):
    cells = ["import sys\nname = 'job.py'\n!{sys.executable} -m torch.distributed.run $name", "!deepspeed 'job.py"]
    write_tree(tmp_path, {"a.ipynb": build_notebook(Cell("code", cell) for cell in cells), "job.py": b""})
    assert verdicts(tmp_path, ".") == [("torchrun", "sound"), ("deepspeed", "the shell code around it does not parse")]


def test_a_fix_keeps_bytes_and_mode(tmp_path):
    before = b"\xef\xbb\xbf# caf\xe9\r\ntorchrun \\\r\n\t--master_port=29501 job.py # \xff\r\n"
    write_tree(tmp_path, {"run.bash": before, "job.py": b""})
    (tmp_path / "run.bash").chmod(0o750)
    assert run_cleanly(tmp_path, "--diff", ".").status == 1
    assert run_cleanly(tmp_path, "--fix", ".").status == 0
    after = before.replace(b"--master_port=29501", b"--standalone --local_addr=127.0.0.1")
    assert read_tree(tmp_path)["run.bash"] == after
    assert stat.S_IMODE((tmp_path / "run.bash").stat().st_mode) == 0o750


@pytest.mark.parametrize(
    "data", [b"if torchrun", b"\0\1torchrun", b"<<<<<<< a\ntorchrun\n=======\n>>>>>>> b\n", b"x" * 10_000_001], ids=len
)
def test_a_broken_script_fails_only_a_run_that_names_it(data, tmp_path):
    write_tree(tmp_path, {"run.sh": data, "job.py": b""})
    assert spawnfix(tmp_path, ".").status == 0
    named = spawnfix(tmp_path, "run.sh")
    assert named.status == 2
    assert "run.sh: " in named.stderr


def test_a_folder_run_tells_of_the_parser_once(tmp_path):
    command = b"python -m torch.distributed.launch deaf.py\n"
    write_tree(tmp_path, {"a.sh": command, "scripts/b.sh": command, "deaf.py": DEAF})
    about_parser = [each["path"] for each in findings_of(tmp_path, ".") if "--local-rank" in each["message"]]
    assert about_parser == ["deaf.py"]
    assert run_cleanly(tmp_path, "--fix", ".").status == 0
    assert read_tree(tmp_path)["deaf.py"].count(b"LOCAL_RANK") == 1


def test_started_scripts(tmp_path):
    code = b'python -u a.py; cd sub; torchrun -m pkg.b; python "$(dirname $0)/c.py"; python -c 1 d.py; python gone.py'
    write_tree(tmp_path, dict.fromkeys(["a.py", "sub/pkg/b.py", "bin/c.py", "sub/d.py"], b""))
    document = storage.read(tmp_path / "bin" / "run.sh", code)
    found = started_scripts(Program(Project(document, Settings(), DiskFiles())))
    assert sorted(each.path.relative_to(tmp_path).as_posix() for each in found) == ["a.py", "bin/c.py", "sub/pkg/b.py"]


@pytest.mark.parametrize(("line", "is_loaded"), [("!pip install deepspeed", False), ("!deepspeed job.py", True)])
def test_the_parser_is_loaded_only_for_a_launch(line, is_loaded, tmp_path):
    write_tree(tmp_path, {"a.ipynb": build_notebook([Cell("code", line)]), "other.sh": b"python job.py"})
    command = [sys.executable, "-X", "importtime", "-m", "spawnfix", "."]
    assert ("tree_sitter" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr) == is_loaded
