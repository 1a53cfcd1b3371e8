def set_offset(value):
    global offset
    offset = value


def square(x):
    return x * x + offset


def cube(x):
    return x * square(x)
