# %%
import math
import os
from multiprocessing import Pool

# %% Load
os.chdir("data")
import readers

# %%
# the numbers
numbers = readers.read("numbers.txt")
def show(roots):
    print(roots)

# %%
POWER = 2

# %%
# A heading
# of two lines
with Pool(2) as pool:
    roots = pool.map(math.sqrt, numbers)
len(roots), roots[0] ** POWER
# %%

# all of them
show(roots)
roots;
# %%
