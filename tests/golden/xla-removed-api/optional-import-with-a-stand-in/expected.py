from types import SimpleNamespace

try:
    import torch_xla.core.xla_model as xm
    import torch_xla.runtime as xr
except ImportError:
    xm = SimpleNamespace(get_ordinal=lambda: 0, master_print=print)
    xr = SimpleNamespace(global_ordinal=lambda: 0)


def rank():
    return xr.global_ordinal()
