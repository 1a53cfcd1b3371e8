"""Each child has its own tensors, unless the author has shared them."""

import mpmath
import numpy as np
import torch
from launching import METHOD, context, in_process, raises
from mpmath import mpf, sqrt
from spawnfix_support import inherit
from torch.utils.data import DataLoader, Dataset

inherit("work", "torch", "torch.random")
context.set_forkserver_preload(["torch"])

whole = torch.arange(6.0)
part = whole[2:].view(2, 2)
as_integers = whole.view(torch.int32)
odd = [torch.empty(0), torch.ones(2, dtype=torch.bfloat16), torch.eye(2).to_sparse()]
model = torch.nn.Linear(2, 1)
parameters = list(model.parameters())
model(torch.ones(2)).backward()
weight = model.weight.detach().clone()
shared = torch.zeros(4).share_memory_()
shared_view = shared[1:]
shared_array = shared.numpy()[2:]
torch.set_default_dtype(torch.float64)
torch.set_grad_enabled(False)
torch.manual_seed(5)
draws = context.SimpleQueue()


def work(argument):
    assert argument is whole and not whole.is_shared()
    whole.zero_()
    assert part.sum() == as_integers.sum() == 0
    assert (odd[0].numel(), odd[1].sum(), odd[2].to_dense().sum()) == (0, 2, 2)
    for parameter in parameters:
        parameter -= parameter.grad
    assert torch.equal(model.weight, weight - 1)
    shared_view[0] = 1
    shared_array[0] = 2
    assert torch.get_default_dtype() is torch.float64 and not torch.is_grad_enabled()
    draws.put(torch.rand(1).item())


in_process(work, whole)
assert whole.sum() == 15 and not whole.is_shared()
assert torch.equal(model.weight, weight)
assert shared.tolist() == [0, 1, 2, 0]
assert draws.get() == torch.rand(1).item()


class Doubling(Dataset):
    def __init__(self, rows):
        self.rows = rows

    def __getattr__(self, name):
        return getattr(self.rows, name)

    def __len__(self):
        return self.size(0)

    def __getitem__(self, index):
        return self.rows[index].mul_(2)


inherit()
dataset = Doubling(torch.ones(3))
loader = DataLoader(dataset, batch_size=3, num_workers=1, multiprocessing_context=context)
assert [batch.tolist() for batch in loader] == [[2, 2, 2]]
assert dataset.rows.tolist() == [1, 1, 1]


def take_root():
    assert len(str(sqrt(mpf(2)))) == 40


mpmath.mp.dps = 40
inherit("take_root", "mpmath.mp.dps")
in_process(take_root)

if METHOD != "fork":
    cache = torch.from_numpy(np.frombuffer(context.RawArray("d", 2)))
    inherit("cache")
    with raises(TypeError, "`cache` cannot be sent", "shared array"):
        in_process(int)
print("all checked")
