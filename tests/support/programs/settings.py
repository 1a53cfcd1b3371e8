"""A neighbour whose state the programs change."""

import os
import types

RUN = os.getpid()
RATE = 1
TABLE = {}
options = types.SimpleNamespace(depth=1)


class Limits:
    low = 0
    high = 1

    @classmethod
    def width(cls):
        return cls.high - cls.low
