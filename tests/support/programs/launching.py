"""Ways to start children, by the method that the test names."""

import contextlib
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

METHOD = os.environ["START_METHOD"]
context = multiprocessing.get_context(METHOD)


def in_process(function, *args):
    child = context.Process(target=function, args=args)
    child.start()
    child.join()
    assert child.exitcode == 0


def in_grandchild(function, *args):
    in_process(in_process, function, *args)


def in_pool(function, *args):
    with context.Pool(1) as pool:
        return pool.apply_async(function, args).get(30)


def in_executor(function, *args):
    with ProcessPoolExecutor(1, mp_context=context) as executor:
        return executor.submit(function, *args).result(30)


def in_each(function, *args):
    for launch in (in_process, in_grandchild, in_pool, in_executor):
        launch(function, *args)


def hide_cloudpickle():
    sys.modules["cloudpickle"] = None


@contextlib.contextmanager
def raises(kind, *texts):
    try:
        yield
    except kind as error:
        assert all(text in str(error) for text in texts), error
    else:
        raise AssertionError(f"no {kind.__name__}")
