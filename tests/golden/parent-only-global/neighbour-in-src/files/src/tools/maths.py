SCALE = 1


def configure(scale):
    global SCALE
    SCALE = scale


def scaled(n):
    return n * SCALE
