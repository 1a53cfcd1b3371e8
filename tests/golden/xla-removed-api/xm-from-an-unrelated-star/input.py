from timm.utils import *


def size():
    return xm.xrt_world_size()
