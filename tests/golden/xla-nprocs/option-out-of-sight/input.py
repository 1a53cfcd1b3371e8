import options
import torch_xla.distributed.xla_multiprocessing as xmp

FLAGS = options.parse_common_options()


def train(index):
    print(index)


if __name__ == "__main__":
    xmp.spawn(train, nprocs=FLAGS.num_cores)
