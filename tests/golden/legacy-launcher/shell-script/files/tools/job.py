import torch
from settings import read

torch.cuda.set_device(read().local_rank)
