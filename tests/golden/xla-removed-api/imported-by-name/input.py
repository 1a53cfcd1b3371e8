from torch_xla.core.xla_model import get_ordinal, mark_step, xrt_world_size as size
from torch_xla.distributed.parallel_loader import ParallelLoader


def train(loader, device):
    ParallelLoader(loader, [device], fixed_batch_size=True)
    mark_step()
    return get_ordinal(defval=0), size()
