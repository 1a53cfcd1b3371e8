import multiprocessing as mp

import zmq


def serve(number):
    zmq.Context().socket(zmq.REP).connect("tcp://localhost:5555")


if __name__ == "__main__":
    for number in range(2):
        mp.Process(target=serve, args=(number,)).start()
