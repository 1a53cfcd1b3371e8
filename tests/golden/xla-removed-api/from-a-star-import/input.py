from xla_toolbox import *


def describe(on_tpu):
    """Also runs where torch_xla is missing."""
    if on_tpu:
        rank = xm.get_ordinal()
        return rank, xm.xrt_world_size()
    return 0, 1
