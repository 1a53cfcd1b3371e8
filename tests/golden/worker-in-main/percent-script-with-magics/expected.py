# %%
%load_ext autoreload
import multiprocessing as mp
import sys

# %% Settings
LIMIT = 3


# %%
sys.modules.pop("score_workers", None)  # pick up edits to score_workers.py
from score_workers import STEP, clip, score, set_limit


# %% The worker
# Moved to score_workers.py: score


# %%
%%time
with mp.Pool(2, initializer=set_limit, initargs=(LIMIT,)) as pool:
    print(pool.map(score, [1, 2]))
