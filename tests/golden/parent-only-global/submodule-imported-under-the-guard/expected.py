import multiprocessing as mp
import urllib
import urllib.request


def host_of(url):
    return urllib.request.Request(url).host


if __name__ == "__main__":
    from urllib.request import pathname2url

    with mp.Pool(2) as pool:
        print(pool.map(host_of, ["file://localhost" + pathname2url("/a")]))
