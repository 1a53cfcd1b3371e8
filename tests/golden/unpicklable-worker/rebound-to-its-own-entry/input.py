import multiprocessing


def main():
    link = {"next": {"next": "end"}}
    while isinstance(link, dict):
        link = link["next"]
    multiprocessing.Process(target=print, args=(link,)).start()


if __name__ == "__main__":
    main()
