"""What programs do in a notebook: how they find out that they run in one, and how they show a value."""

KERNEL_NAMES = frozenset({"__file__", "ps1", "IPKernelApp"})
"""Only a script has the first of these, and only a kernel has the others."""
KERNEL_WORDS = ("ipython", "ipykernel", "ipynb", "jupyter", "notebook", "colab", "kaggle", "interactive")
"""One of these is part of a name such as `get_ipython`, `google.colab`, `KAGGLE_URL_BASE` or `isnotebook`."""

SHOWING_WORDS = frozenset({"display", "head", "describe", "info"})
"""A notebook calls functions and methods with these names in order to look at a value."""
