import torch.distributed as dist
import torch_xla.experimental.pjrt as pjrt


def train(index, model):
    dist.init_process_group("xla", init_method="pjrt://")
    if pjrt.using_pjrt():
        pjrt.broadcast_master_param(model)
    return pjrt.global_ordinal()
