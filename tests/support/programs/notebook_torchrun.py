"""The ranks of torchrun get a notebook's code and values, and their output and failure come back."""

import contextlib
import dataclasses
import io
import os
import sys

import torch
import torch.distributed as dist
from launching import raises
from spawnfix_support import inherit, torchrun


@dataclasses.dataclass
class Job:
    values: torch.Tensor


job = Job(torch.ones(2))


def train(rank, argument):
    assert argument is job and isinstance(job, Job)
    dist.init_process_group("gloo")
    dist.all_reduce(job.values)
    if rank == 0:
        print(f"10%\r100% é {job.values.tolist()} {torch.rand(1).item()}", file=sys.stderr)
    dist.destroy_process_group()


def fail(rank):
    raise ValueError("this rank gives up")  # a line of the cell


inherit("torch.random")
os.mkdir("elsewhere")
os.chdir("elsewhere")
with contextlib.redirect_stdout(io.StringIO()) as output:
    try:
        torchrun(train, (job,), nprocs=2)
    finally:
        print(output.getvalue(), file=sys.stderr)
assert f"10%\r100% é [2.0, 2.0] {torch.rand(1).item()}" in output.getvalue()
assert job.values.tolist() == [1, 1]

with contextlib.redirect_stdout(io.StringIO()) as output, raises(RuntimeError, "torchrun failed with exit code 1"):
    torchrun(fail)
assert "# a line of the cell" in output.getvalue(), output.getvalue()

job.values.share_memory_()
with raises(TypeError, "`job` cannot be sent", "shared memory"):
    torchrun(train, (job,))
print("all checked")
