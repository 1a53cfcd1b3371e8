"""Stands in for an installed library that starts processes, and that no table knows."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

CONTEXT = multiprocessing.get_context("spawn")
MODELS = {}
STEPS = []


def in_process(function, *args, log=None, done=None):
    answers = CONTEXT.Queue()
    child = CONTEXT.Process(target=_answer, args=(answers, function, args))
    child.start()
    child.join()
    if child.exitcode:
        raise RuntimeError("the child has failed")
    result = answers.get()
    if log:
        print(result, file=log)
    if done:
        done(result)
    return result


def quietly(function, *args):
    child = CONTEXT.Process(target=function, args=args)
    child.start()
    child.join()


def in_pool(function, items):
    with ProcessPoolExecutor(1, mp_context=CONTEXT) as pool:
        return list(pool.map(function, items))


def through(pool, function, items):
    return list(pool.map(function, items))


def model_of(component):
    def register(model):
        MODELS[component] = model
        return model

    return register


def add_step(step):
    STEPS.append(step)


def run_steps(value):
    for step in STEPS:
        (value,) = in_pool(step, [value])
    return value


class Component:
    def run(self, value):
        (result,) = in_pool(MODELS[type(self)](), [value])
        return result


class Team:
    """Its process starts when it is made."""

    def __init__(self):
        self._pool = ProcessPoolExecutor(1, mp_context=CONTEXT)
        self._pool.submit(int).result()

    def map(self, function, items):
        return list(self._pool.map(function, items))

    def close(self):
        self._pool.shutdown()


class Stream:
    def __init__(self, function, items):
        self._work = function, items

    def __iter__(self):
        yield from in_pool(*self._work)


def _answer(answers, function, args):
    answers.put(function(*args))
