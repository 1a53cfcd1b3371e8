import multiprocessing as mp
import xml.dom


def work(x):
    return xml.sax.saxutils.escape("<%d" % x), xml.dom.Node.TEXT_NODE


if __name__ == "__main__":
    import xml.sax.saxutils
    import xml.dom

    with mp.Pool(2) as pool:
        print(pool.map(work, [1]))
