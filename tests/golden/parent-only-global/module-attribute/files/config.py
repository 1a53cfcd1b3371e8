scale = 1
unused = 0


def scaled(x):
    return x * scale
