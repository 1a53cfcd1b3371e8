"""A script's children get what its main guard has set, without cloudpickle."""

import csv
import decimal
import os
import sys
from multiprocessing import parent_process

import reader
import settings
from launching import context, hide_cloudpickle, in_each, in_grandchild
from settings import RUN
from spawnfix_support import inherit

hide_cloudpickle()
os.environ["COLOUR"] = "as imported"


class Options:
    size = 1
    untouched = 1


class Scratch:
    def __init__(self):
        self.folder = os.getcwd()

    def __del__(self, open=open, parent_process=parent_process):
        if parent_process():
            open(f"{self.folder}/destroyed", "w").close()


OWN_CONTEXT = decimal.DefaultContext
scale = 1
rows = []
same_rows = rows
removed = "present"
scratch = Scratch()


def check(argument=None):
    assert (scale, rows, Options.size, Options.untouched) == (10, [1], 8, 1)
    assert isinstance(options, Options)
    assert same_rows is rows
    assert argument is None or argument is rows
    assert "removed" not in globals()
    assert (settings.RATE, settings.Limits.width(), settings.options.depth) == (2, 4, 3)
    assert reader.table() is settings.TABLE
    assert reader.table() == {"key": "value"}
    assert (decimal.getcontext().prec, sys.getrecursionlimit()) == (5, 4321)
    assert os.environ["COLOUR"] == "as the parent set it"
    assert csv.excel.delimiter == ";"
    assert (decimal.DefaultContext.prec, decimal.DefaultContext is OWN_CONTEXT) == (7, True)
    assert RUN == settings.RUN != os.getpid()
    hits.value += 1


def change_and_launch():
    global scale
    scale = 11
    in_grandchild(expect_scale, 11)


def expect_scale(expected):
    assert scale == expected


def main():
    global scale, options, hits, removed
    inherit(
        *("scale", "rows", "options", "hits", "removed", "scratch", "Options.size"),
        *("settings.RATE", "settings.TABLE", "settings.Limits.*", "settings.options.depth", "decimal", "sys"),
        *("settings.RUN", "csv.excel.delimiter", "decimal.DefaultContext.prec"),
    )
    scale = 10
    rows.append(1)
    options = Options()
    hits = context.Value("i", 0)
    del removed
    Options.size = 8
    settings.RATE = 2
    settings.TABLE["key"] = "value"
    settings.Limits.high = 4
    settings.options.depth = 3
    decimal.getcontext().prec = 5
    decimal.DefaultContext.prec = 7
    csv.excel.delimiter = ";"
    sys.setrecursionlimit(4321)
    os.environ["COLOUR"] = "as the parent set it"
    in_each(check)
    os.mkdir("elsewhere")
    os.chdir("elsewhere")
    in_grandchild(check, rows)
    assert hits.value == 5
    child = context.Process(target=change_and_launch)
    child.start()
    child.join()
    assert (child.exitcode, scale) == (0, 10)
    print("all checked")


if __name__ == "__main__":
    main()
