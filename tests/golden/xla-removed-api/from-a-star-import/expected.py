from xla_toolbox import *


def describe(on_tpu):
    """Also runs where torch_xla is missing."""
    if on_tpu:
        import torch_xla.runtime as xr
        rank = xr.global_ordinal()
        return rank, xr.world_size()
    return 0, 1
