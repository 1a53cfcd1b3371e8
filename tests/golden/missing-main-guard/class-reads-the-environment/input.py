import multiprocessing as mp
import os

from dotenv import load_dotenv

load_dotenv()


class Settings:
    region = os.environ["REGION"]


def region(_):
    return Settings.region


print(mp.Pool(1).map(region, [0]))
