from collections.abc import Iterator

import pytest

from tests.lsp.client import Editor


@pytest.fixture(scope="session")
def shared_editor(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Editor]:
    with Editor(tmp_path_factory.mktemp("cache")) as editor:
        yield editor


@pytest.fixture
def editor(shared_editor: Editor) -> Iterator[Editor]:
    """With nothing open. A test takes from `shown` the messages that it expects."""
    yield shared_editor
    unexpected = shared_editor.shown.copy()
    shared_editor.close_all()
    assert not unexpected
