"""Reads the browser's request from stdin, in the notebook's folder, and prints the proposal. Both are JSON."""

import json
import sys

from spawnfix.config import ConfigError
from spawnfix.documents.model import UnreadableError
from spawnfix.lab.proposal import propose
from spawnfix.output.terminal import printable

if __name__ == "__main__":
    request = json.load(sys.stdin.buffer)
    try:
        json.dump(propose(request), sys.stdout)
    except ConfigError as error:
        sys.exit(printable(error))
    except UnreadableError as error:
        sys.exit(printable(f"{request['name']}: {error}"))
