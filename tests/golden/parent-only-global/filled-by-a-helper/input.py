from concurrent.futures import ProcessPoolExecutor

index = {}


def fill(table):
    for word in ["a", "bb"]:
        table[word] = len(word)


def find(word):
    return index.get(word)


def main():
    fill(index)
    with ProcessPoolExecutor(
        max_workers=2,
    ) as pool:
        print(list(pool.map(find, ["a", "bb"])))


if __name__ == "__main__":
    main()
