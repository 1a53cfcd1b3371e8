def f():
    return 1

def work():
    print(f())
