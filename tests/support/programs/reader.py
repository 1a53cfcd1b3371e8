"""A neighbour that holds an alias, and reads the environment as it is imported."""

import os

from settings import TABLE

COLOUR = os.environ.get("COLOUR")


def table():
    return TABLE
