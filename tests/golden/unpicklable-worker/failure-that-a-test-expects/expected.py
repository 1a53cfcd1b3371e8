import multiprocessing as mp

import pytest


def apply(pool):
    return pool.apply(lambda: 1)


def test_task():
    with mp.Pool() as pool, pytest.raises(AttributeError):
        apply(pool)


def test_start():
    child = mp.Process(target=lambda: 2)
    with pytest.raises(AttributeError):
        child.start()


def start_worker():
    return 3


def start():
    mp.Process(target=start_worker).start()


def test_fails_once():
    with pytest.raises(AttributeError):
        start()
    start()


def test_result():
    pending = mp.Pool().apply_async(lambda: 4)
    pytest.raises(AttributeError, pending.get)
