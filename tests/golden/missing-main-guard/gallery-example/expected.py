"""
Squares
=======
"""

from multiprocessing import Pool


def square(x):
    return x * x


# %%
# Start the pool:
if __name__ == "__main__":
    pool = Pool(2)

# %%
# Use it
# ------

if __name__ == "__main__":
    squares = pool.map(square, [1, 2])
    print(squares)
