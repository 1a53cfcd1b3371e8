"""
Squares
=======
"""

from multiprocessing import Pool


def square(x):
    return x * x


# %%
# Start the pool:
pool = Pool(2)

# %%
# Use it
# ------

squares = pool.map(square, [1, 2])
print(squares)
