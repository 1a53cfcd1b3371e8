import argparse


def get_args():
    parser = argparse.ArgumentParser()
    parser.add_argument("--lr", default=0.1)
    return parser.parse_args()


if __name__ == "__main__":
    get_args()
