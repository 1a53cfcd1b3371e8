"""Every process of a generated program runs this first."""

import gc

# Collections during the import of torch take a good part of a child's time, and no program depends on them.
gc.set_threshold(1_000_000)
