import torch.distributed as dist
import torch_xla.runtime as pjrt
import torch_xla.core.xla_model as xm
import torch_xla.distributed.xla_backend


def train(index, model):
    dist.init_process_group("xla", init_method="xla://")
    xm.broadcast_master_param(model)
    return pjrt.global_ordinal()
