import options
import torch_xla.distributed.xla_multiprocessing as xmp

FLAGS = options.parse_common()


def train(index, flags):
    global FLAGS
    FLAGS = flags


if __name__ == "__main__":
    xmp.spawn(train, args=(FLAGS,), nprocs=FLAGS.num_cores)
