import tempfile
from collections.abc import Iterator
from pathlib import Path

import pytest

from tests.magic.live import Kernel, live_kernel


@pytest.fixture
def kernel(tmp_path: Path) -> Iterator[Kernel]:
    # The path of a socket file must be short.
    with tempfile.TemporaryDirectory() as home, live_kernel(tmp_path, Path(home)) as started:
        yield started
