"""Runs in a notebook's folder, and takes its name. Reads the browser's request from stdin, and prints the proposal."""

import json
import sys
from pathlib import Path

from spawnfix.config import ConfigError
from spawnfix.documents.model import UnreadableError
from spawnfix.lab.proposal import propose
from spawnfix.output.terminal import printable

if __name__ == "__main__":
    name = sys.argv[1]
    try:
        json.dump(propose(Path(name), json.load(sys.stdin.buffer)), sys.stdout)
    except (ConfigError, UnreadableError) as error:
        print(printable(f"{name}: {error}"), file=sys.stderr)
        sys.exit(2)
