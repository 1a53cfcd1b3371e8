import torch_xla
import xmodem as xm

print(torch_xla.device(), xm.get_ordinal())
