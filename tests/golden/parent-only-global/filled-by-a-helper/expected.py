from concurrent.futures import ProcessPoolExecutor

index = {}


def fill(table):
    for word in ["a", "bb"]:
        table[word] = len(word)


def find(word):
    return index.get(word)


def set_index(value):
    global index
    index = value


def main():
    fill(index)
    with ProcessPoolExecutor(
        max_workers=2,
        initializer=set_index,
        initargs=(index,),
    ) as pool:
        print(list(pool.map(find, ["a", "bb"])))


if __name__ == "__main__":
    main()
