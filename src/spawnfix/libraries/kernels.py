"""How programs find out whether they run in a notebook's kernel."""

KERNEL_NAMES = frozenset({"__file__", "ps1", "IPKernelApp"})
"""Only a script has the first of these, and only a kernel has the others."""
KERNEL_WORDS = ("ipython", "ipykernel", "ipynb", "jupyter", "notebook", "colab", "kaggle", "interactive")
"""One of these is part of a name such as `get_ipython`, `google.colab`, `KAGGLE_URL_BASE` or `isnotebook`."""
