"""Which calls of torch and its like make tensors, and which write to them."""

MODEL_MAKERS = ("torch.nn.", "torch.optim.", "torchvision.models.", "timm.", "transformers.AutoModel")
"""The dotted names of models and optimizers start with one of these."""
BUILT_ON_TORCH = ("timm.", "transformers.")
"""These libraries compute with torch, and their objects hold its tensors."""
WITHOUT_TENSORS = frozenset({"torch.device", "torch.cuda.device_count", "torch.cuda.is_available"})
"""The results of these hold no tensor."""

UPDATES = frozenset({"step", "backward", "train", "load_state_dict"})
"""These methods write to the tensors of their object. So does one whose name ends in `_`."""
WRITING_COLLECTIVES = ("all_", "broadcast", "re")
"""The functions of `torch.distributed` that write to their arguments start with one of these."""

BUFFER_VIEWS = frozenset({"numpy.frombuffer", "numpy.ndarray", "numpy.ctypeslib.as_array", "torch.frombuffer"})
"""These make an array on the memory that they are given. Pickling such an array copies it."""
