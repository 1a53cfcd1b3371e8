import multiprocessing as mp
import zlib

packer = None


def pack(data):
    return (packer or zlib.compressobj()).compress(data)


if __name__ == "__main__":
    packer = zlib.compressobj()
    with mp.Pool(1) as pool:
        print(pool.map(pack, [b"a"]))
