# %%
%load_ext autoreload
import multiprocessing as mp

# %% Settings
LIMIT = 3


# %%
STEP = 2


def clip(x):
    return min(x * STEP, LIMIT)


# %% The worker
def score(x):
    return clip(x) + 1


# %%
%%time
with mp.Pool(2) as pool:
    print(pool.map(score, [1, 2]))
