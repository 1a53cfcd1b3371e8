from types import SimpleNamespace

try:
    import torch_xla.core.xla_model as xm
except ImportError:
    xm = SimpleNamespace(get_ordinal=lambda: 0, master_print=print)


def rank():
    return xm.get_ordinal()
