"""A module that the notebook has written reads the notebook's variables, there and in children."""

import importlib
import pathlib
import sys

from launching import context, hide_cloudpickle, in_each, in_grandchild, in_pool, raises

hide_cloudpickle()
sys.dont_write_bytecode = True
SOURCE = """
from spawnfix_support import inherit

inherit("prices", "hits", "max", "later", "Options.*")

class Options:
    tax = 0

class Basket:
    def total(self):
        return sum(price * max for price in prices) + Options.tax

def check(expected, same=None):
    import json

    assert json.dumps(Basket().total()) == str(expected)
    assert same is None or same is prices
    hits.value += 1

def read_later():
    return later

def read_unlisted():
    return unlisted
"""


def write_and_import(source):
    pathlib.Path("shop_workers.py").write_text(source)
    sys.modules.pop("shop_workers", None)
    importlib.invalidate_caches()
    return importlib.import_module("shop_workers")


shop = write_and_import(SOURCE)
prices, max, unlisted = [1, 2], 10, 0
hits = context.Value("i", 0)
shop.check(30)
prices = [1, 2, 3]
shop.Options.tax = 5
shop.check(65, prices)
in_each(shop.check, 65)
in_grandchild(shop.check, 65, prices)
assert hits.value == 7

with raises(NameError, "unlisted"):
    shop.read_unlisted()
with raises(NameError, "later"):
    in_pool(shop.read_later)
later = shop.Basket()
assert isinstance(in_pool(shop.read_later), shop.Basket)

# What an edited module no longer lists is no longer sent.
prices = (number for number in prices)
shop = write_and_import("def answer():\n    return 42\n")
assert in_pool(shop.answer) == 42
print("all checked")
