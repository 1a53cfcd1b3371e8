from torch_xla.core.xla_model import mark_step
from torch_xla.runtime import global_ordinal as get_ordinal
from torch_xla.runtime import world_size as size
from torch_xla.distributed.parallel_loader import ParallelLoader


def train(loader, device):
    ParallelLoader(loader, [device])
    mark_step()
    return get_ordinal(), size()
