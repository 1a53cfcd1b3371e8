def set_limit(value):
    global LIMIT
    LIMIT = value


STEP = 2


def clip(x):
    return min(x * STEP, LIMIT)


def score(x):
    return clip(x) + 1
