"""Which calls of torch and its like make tensors, and which write to them."""

import re

MODEL_MAKERS = ("torch.nn.", "torch.optim.", "torchvision.models.", "timm.", "transformers.AutoModel")
"""The dotted names of models and optimizers start with one of these."""
BUILT_ON_TORCH = ("timm.", "transformers.")
"""These libraries compute with torch, and their objects hold its tensors."""
PREPROCESSORS = re.compile(r"^transformers\..*(Tokenizer|Processor|FeatureExtractor|Config)")
"""What is made under these names holds no tensor, though its library is built on torch."""
WITHOUT_TENSORS = frozenset({"torch.device", "torch.cuda.device_count", "torch.cuda.is_available"})
"""The results of these hold no tensor."""

WITHOUT_GRADIENTS = ("no_grad", "inference_mode", "set_grad_enabled")
UPDATES = frozenset({"step", "backward", "train", "load_state_dict"})
"""These methods write to the tensors of their object. So does one whose name ends in `_`."""
WRITING_COLLECTIVES = ("all_", "broadcast", "re")
"""The functions of `torch.distributed` that write to their arguments start with one of these."""

BUFFER_VIEWS = frozenset({"numpy.frombuffer", "numpy.ndarray", "numpy.ctypeslib.as_array"})
"""These make an array on the memory that they are given. Pickling such an array copies it."""
TENSOR_VIEWS = frozenset({"torch.frombuffer", "torch.from_numpy", "torch.as_tensor"})
"""These make a tensor on the memory that they are given, and nothing tells afterwards whose that is."""
MEMORY_MAPS = {"numpy.memmap": ("mode", 2), "numpy.lib.format.open_memmap": ("mode", 1), "numpy.load": ("mmap_mode", 1)}
"""These map a file, and take here the mode that says whether writes go to it."""
VIEW_WORDS = frozenset(
    {"T", "asarray", "atleast_2d", "data", "detach", "expand_dims", "flat", "numpy", "ravel", "reshape", "squeeze"}
    | {"swapaxes", "transpose", "unsqueeze", "view", "buf", "get_obj"}
    | {"array_split", "broadcast_to", "chunk", "diagonal", "flip", "hsplit", "moveaxis", "split", "unbind", "vsplit"}
    | {"as_strided", "sliding_window_view"}
)
"""An attribute, a method or a NumPy function of one of these names gives the same memory in another shape."""
LIVE_WORDS = (VIEW_WORDS - {"split"}) | {"expanding", "groupby", "resample", "rolling"}
"""What a method or a function of one of these names returns shows each later change of what it was made from."""
ARRAY_MAKERS = frozenset({"arange", "empty", "full", "normal", "ones", "rand", "randint", "randn", "random", "zeros"})
"""These take the size of the array that they make."""
