import pytest
import torch_xla
import torch_xla.distributed.xla_multiprocessing as xmp


def train(index):
    print(index)


def test_refuses():
    torch_xla.device()
    with pytest.raises((RuntimeError, ValueError)):
        xmp.spawn(train, nprocs=8)


def launch_late():
    torch_xla.device()
    torch_xla.launch(train)


def test_refuses_in_a_helper():
    with pytest.raises(RuntimeError):
        launch_late()
