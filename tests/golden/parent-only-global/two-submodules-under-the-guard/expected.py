import multiprocessing as mp
import xml.dom
import xml.sax.saxutils


def work(x):
    return xml.sax.saxutils.escape("<%d" % x), xml.dom.Node.TEXT_NODE


if __name__ == "__main__":
    with mp.Pool(2) as pool:
        print(pool.map(work, [1]))
