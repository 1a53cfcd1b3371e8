import multiprocessing as mp


class Node:
    pass


def work(node, nodes):
    print(node in nodes)


if __name__ == "__main__":
    nodes = [Node(), Node()]
    mp.Process(target=work, args=(nodes[0], nodes)).start()
