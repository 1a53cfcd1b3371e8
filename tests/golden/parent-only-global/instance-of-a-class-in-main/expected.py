import multiprocessing as mp
from spawnfix_support import inherit

def work(x):
    return model.weight

def main():
    global Model, model
    class Model:
        weight = 2
    model = Model()
    with mp.Pool(1) as pool:
        print(pool.map(work, [1]))

if __name__ == "__main__":
    inherit("Model", "model")  # new processes get these, as they are when each starts
    main()
