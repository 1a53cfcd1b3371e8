import torch_xla.core.xla_model as xm
import torch_xla.runtime as xr

xm.get_ordinal = xr.global_ordinal


def rank():
    return xm.get_ordinal()
