# %%
import math
import os
from multiprocessing import Pool

# %% Load
if __name__ == "__main__":
    os.chdir("data")
import readers

# %%
def show(roots):
    print(roots)


if __name__ == "__main__":
    # the numbers
    numbers = readers.read("numbers.txt")

# %%
POWER = 2

# %%
# A heading
# of two lines
if __name__ == "__main__":
    with Pool(2) as pool:
        roots = pool.map(math.sqrt, numbers)
(len(roots), roots[0] ** POWER) if __name__ == "__main__" else None
# %%

if __name__ == "__main__":
    # all of them
    show(roots)
    roots;
# %%
