def rank():
    import torch_xla.core.xla_model as xm

    return xm.get_ordinal()


def size():
    import torch_xla.core.xla_model as xm

    return xm.xrt_world_size()
