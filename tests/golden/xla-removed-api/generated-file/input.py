# Generated from ranks.ipynb. DO NOT EDIT.
import torch_xla.core.xla_model as xm


def share(total):
    return total / xm.xrt_world_size()
