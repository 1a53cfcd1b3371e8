import torch_xla.core.xla_model as xm


def size():
    if hasattr(xm, "xrt_world_size"):
        return xm.xrt_world_size()
    return xm.runtime.world_size()


def rank():
    try:
        import torch_xla.runtime as xr
    except ImportError:
        return xm.get_ordinal()
    return xr.global_ordinal()
