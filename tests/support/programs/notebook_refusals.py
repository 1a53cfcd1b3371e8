"""What cannot travel fails in the parent, by its name."""

import mmap
import sqlite3
import sys
import threading

import numpy as np
from launching import context, hide_cloudpickle, in_process, raises
from spawnfix_support import inherit


class Counted:
    attempts = 0

    def __reduce__(self):
        Counted.attempts += 1
        return int, ()


counted = Counted()
inherit("counted")
in_process(int)
assert Counted.attempts == 1


class Reader:
    def read(self):
        return culprit


def work():
    return fine, reader.read()


fine, reader = context.Lock(), Reader()
inherit("work")
with open("settings.py") as file:
    for culprit in (  # noqa: B007
        threading.Lock(),
        file,
        {"nested": sqlite3.connect(":memory:")},
        (letter for letter in "ab"),
        memoryview(b"ab"),
        np.frombuffer(mmap.mmap(-1, 8)),
        np.frombuffer(context.RawArray("d", 4)).view(np.recarray),
        np.frombuffer(context.RawArray(type(context.RawArray("d", 2)), 2)[1]),
    ):
        with raises(TypeError, "`culprit` cannot be sent to a new process"):
            in_process(work)

# An argument has no name, so its error is left as it is.
culprit = None
with raises(TypeError, "cannot pickle '_thread.lock'"):
    in_process(print, threading.Lock())

sys.culprit = threading.Lock()
inherit("sys.culprit")
with raises(TypeError, "`sys.culprit` cannot be sent"):
    in_process(int)

hide_cloudpickle()
inherit("work")
with raises(ImportError, "`work`", "pip install cloudpickle"):
    in_process(work)
print("all checked")
