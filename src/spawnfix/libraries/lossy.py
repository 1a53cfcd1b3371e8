"""The libraries' objects whose pickled copy differs from them, or does not arrive."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Loss:
    makers: tuple[str, ...]
    """A call makes such an object if its dotted name starts with one of these, or its method is called so."""
    what: str
    noticed_by: tuple[str, ...] = ()
    """The loss matters only to children that use one of these words. Without any, it always does."""
    keyword: str = ""
    """It happens only to what was made with this keyword."""


LOSSES = (
    Loss(("numpy.",), "an array, whose copy may lie otherwise in memory", ("byteorder", "nditer", "strides")),
    Loss(
        ("edge_subgraph", *(f"networkx.{word}" for word in ("edge_subgraph", "restricted_view", "subgraph_view"))),
        "a view of a graph, with a lambda",
    ),
    Loss(("numpy.frompyfunc", "sniff"), "what a library has made as it ran, which pickle cannot name"),
    Loss(("weakref.proxy",), "a weak reference, which pickle does not keep as one"),
    Loss(("decimal.getcontext",), "the context in use, whose copy is not in use"),
    Loss(("argparse.ArgumentParser",), "a parser, whose copy loses `SUPPRESS`", ("parse_args", "parse_known_args")),
    Loss(("harden_mask",), "a hard mask, which pickle softens"),
    Loss(("register_step_",), "a hook of an optimizer, which torch does not pickle"),
    Loss(("numpy.ma.",), "a hard mask, which pickle softens", keyword="hard_mask"),
    Loss(("PIL.Image.open",), "an image, whose copy has no file", ("format", "getexif", "n_frames", "seek")),
    Loss(("sympy.",), "an expression that is evaluated as it is unpickled", keyword="evaluate"),
    Loss(("sympy.utilities.lambdify.implemented_function",), "a function of SymPy, which may not pickle"),
    Loss(("itertuples",), "rows of a class that pandas has made, which may not pickle"),
    Loss(("scipy.stats.gaussian_kde",), "an estimator with a lambda, which may not pickle", keyword="bw_method"),
    Loss(
        tuple(f"scipy.sparse.linalg.{word}" for word in ("factorized", "spilu", "splu")),
        "a factorization, which does not pickle",
    ),
    Loss(
        ("torch.nn.utils.parametriz", "torch.jit.script", "torch.jit.trace", "torch.jit.load"),
        "a model that torch refuses to pickle",
    ),
)

LOSSY_METHODS = ("harden_mask", "register_step_post_hook", "register_step_pre_hook")
"""These rows are about a method that changes the object in place."""
MADE_AROUND = ("vars", "PIL.ImageDraw.", "scipy.sparse.")
"""What is made under these names may keep the memory of what it is given. In a pickle the two are parted."""
LIVE_ATTRIBUTES = ("__dict__", "flat", "imag", "real")
"""So do these attributes."""
BIG_ENDIAN = re.compile(r">[a-zA-Z]\d*")
"""An array of such a type arrives in the machine's own byte order."""
DROP_ATTRIBUTES = ("pandas.", "torch.optim.", "PIL.")
"""Pickle leaves behind what has been set on an object that was made under one of these names."""
LOST_FROM_ERRORS = frozenset({"__cause__", "__context__", "__traceback__", "format_exception", "print_exception"})
"""A pickled exception has none of these attributes, which the functions show."""
SAME_WHEN_UNPICKLED = frozenset({"pandas.NA"})
"""Any other constant of a library may arrive as a copy, which fails a test with `is`."""
