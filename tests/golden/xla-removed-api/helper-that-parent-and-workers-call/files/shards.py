import torch_xla.core.xla_model as xm


def shard(rows):
    return rows[xm.get_ordinal() :: 2]
