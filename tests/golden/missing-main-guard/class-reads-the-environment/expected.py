import multiprocessing as mp
import os

from dotenv import load_dotenv

if __name__ == "__main__":
    load_dotenv()


class Settings:
    region = os.environ["REGION"]


def region(_):
    return Settings.region


if __name__ == "__main__":
    print(mp.Pool(1).map(region, [0]))
