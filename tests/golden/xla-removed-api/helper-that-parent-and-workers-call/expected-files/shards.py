import multiprocessing

import torch_xla.core.xla_model as xm
import torch_xla.runtime as xr


def shard(rows):
    return rows[(xr.global_ordinal() if multiprocessing.parent_process() else 0) :: 2]
