# %% [markdown]
# # Sales by region

# %%
import json
import sys
from multiprocessing import Pool

# %% Load the data
RATE = 2

if __name__ == "__main__":
    with open("loads", "a") as log:
        log.write("once")
    sales = json.load(open("sales.json"))


# %%
sys.modules.pop("total_workers", None)  # pick up edits to total_workers.py
from total_workers import init_worker, total, weight


# %% [markdown]
"""
Now in parallel.
"""

# %%
if __name__ == "__main__":
    with Pool(2, initializer=init_worker, initargs=(RATE, sales)) as pool:
        totals = pool.map(total, ["north", "south"])
totals if __name__ == "__main__" else None

# %%
if __name__ == "__main__":
    init_worker(RATE, sales)  # for the notebook's own calls
    print(totals, total("north"))
