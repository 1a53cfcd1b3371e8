# %%
import logging
from multiprocessing import Pool

logging.basicConfig()
RATE = 2


# %%
def weight(amount):
    logging.info("weighing")
    return amount * RATE


one = weight(1)

# %%
if __name__ == "__main__":
    with Pool(2) as pool:
        print(one, pool.map(weight, [1, 2]))
