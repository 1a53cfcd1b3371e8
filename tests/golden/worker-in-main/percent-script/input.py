# %% [markdown]
# # Sales by region

# %%
import json
from multiprocessing import Pool

# %% Load the data
with open("loads", "a") as log:
    log.write("once")
sales = json.load(open("sales.json"))
RATE = 2


# %%
def weight(amount):
    return amount * RATE


# %%
def total(region):
    return sum(weight(amount) for where, amount in sales if where == region)


# %% [markdown]
"""
Now in parallel.
"""

# %%
with Pool(2) as pool:
    totals = pool.map(total, ["north", "south"])
totals

# %%
print(totals, total("north"))
