def rank():
    import torch_xla.core.xla_model as xm
    import torch_xla.runtime as xr

    return xr.global_ordinal()


def size():
    import torch_xla.core.xla_model as xm
    import torch_xla.runtime as xr

    return xr.world_size()
