"""Children log where and how the parent does, and nobody writes over another's lines."""

import logging
import logging.handlers
from pathlib import Path

from launching import context, in_grandchild, in_pool
from spawnfix_support import inherit

log = logging.getLogger(__name__)


class NoSecrets(logging.Filter):
    def filter(self, record):
        return "secret" not in record.getMessage()


def work(word):
    log.debug(word)
    log.info("a secret")
    logging.debug("too low")
    for name in ("rotating", "queued", "stream"):
        logging.getLogger(name).info(word)


def lines(name):
    return Path(name).read_text().splitlines()


def add_handler(name, handler):
    logging.getLogger(name).addHandler(handler)
    logging.getLogger(name).propagate = False


if __name__ == "__main__":
    inherit("logging", "log")
    logging.basicConfig(filename="root.log", filemode="w", level=logging.INFO, format="%(name)s %(message)s")
    log.setLevel(logging.DEBUG)
    log.addFilter(NoSecrets())
    records = context.Queue()
    add_handler("rotating", logging.handlers.RotatingFileHandler("rotating.log", maxBytes=20, backupCount=9))
    add_handler("queued", logging.handlers.QueueHandler(records))
    words = ["before", "grandchild", "between", "pool", "after"]
    with open("stream.log", "w") as stream:
        add_handler("stream", logging.StreamHandler(stream))
        work("before")
        in_grandchild(work, "grandchild")
        work("between")
        with context.Pool(1) as pool:
            pool.apply(work, ("pool",))
            pool.close()
            pool.join()
        work("after")
    assert lines("root.log") == [f"__main__ {word}" for word in words], lines("root.log")
    assert lines("stream.log") == words
    rotated = list(Path().glob("rotating.log*"))
    assert len(rotated) > 1
    assert sorted(line for path in rotated for line in lines(path)) == sorted(words)
    assert sorted(records.get(timeout=30).getMessage() for _ in words) == sorted(words)

    logging.disable(logging.ERROR)
    assert not in_pool(log.isEnabledFor, logging.ERROR)
    print("all checked")
