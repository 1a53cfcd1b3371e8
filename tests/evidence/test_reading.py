"""What is read from an error's text."""

import io
import time

import pytest

from spawnfix.disk.error_text import MOST_BYTES, read_error
from spawnfix.documents.evidence import Failure, Kind, read_evidence
from spawnfix.documents.frames import Frame
from tests.evidence.samples import BOOTSTRAP, CHILD, LAUNCH, parent

FRAMES_OF_A_CHILD = CHILD.rpartition("AttributeError")[0]
MISSING = "Can't get attribute 'work' on <module "


@pytest.mark.parametrize(
    "header",
    [
        "Cell In[7], line 1",
        "Cell In [7], line 1",
        "Input In [7], in <cell line: 1>()",
        "<ipython-input-7-0123abcd> in <module>",
        "<ipython-input-7-0123abcd> in <cell line: 0>()",
        "/tmp/ipython-input-123456.py in <cell line: 0>()",
        "/tmp/ipykernel_123/456.py in <module>",
        "~\\AppData\\Local\\Temp\\ipykernel_123\\456.py in <module>",
        "c:\\My work\\train.ipynb Cell 3 line 1",
        "\x1b[36mCell\x1b[39m\x1b[36m \x1b[39m\x1b[32mIn[7]\x1b[39m\x1b[32m, line 1\x1b[39m",
    ],
)
def test_a_cell_is_known_in_each_spelling(header):
    assert read_evidence(parent(header)).starting_frames == {Frame(None, "<module>", LAUNCH)}


@pytest.mark.parametrize(
    ("message", "failure"),
    [
        (MISSING + "'__main__' (built-in)>", Failure(Kind.MISSING, "work", True)),
        (MISSING + "'__main__' (<class '_frozen_importlib.BuiltinImporter'>)>", Failure(Kind.MISSING, "work", True)),
        (MISSING + "'__mp_main__' from 'C:\\\\a\\\\b.py'>", Failure(Kind.MISSING, "work", False, "b.py")),
        ("module '__main__' has no attribute 'work'", Failure(Kind.MISSING, "work", True)),
        ("module '__mp_main__' has no attribute 'work'", Failure(Kind.MISSING, "work", False)),
        ("NameError: name 'K' is not defined", Failure(Kind.UNDEFINED, "K", False)),
        ("Can't pickle local object 'main.<locals>.work'", Failure(Kind.UNPICKLABLE, "main.<locals>.work")),
        ("Can't get local object 'main.<locals>.<lambda>'", Failure(Kind.UNPICKLABLE, "main.<locals>.<lambda>")),
        ("Can't pickle local object <function f.<locals>.g at 0x7f>", Failure(Kind.UNPICKLABLE, "f.<locals>.g")),
        ("Can't pickle local object <class '__main__.f.<locals>.C'>", Failure(Kind.UNPICKLABLE, "f.<locals>.C")),
        ("Can't pickle <function <lambda> at 0x7f>: it's not found as", Failure(Kind.UNPICKLABLE, "<lambda>")),
        (MISSING + "'__main__'>", None),
        (MISSING + "'tools' from '/a/tools.py'>", None),
        ("module '__main__' has no attribute '__spec__'", None),
        ("Process ForkPoolWorker-1:\nmodule '__main__' has no attribute 'work'", None),
    ],
)
def test_each_wording(message, failure):
    assert read_evidence(FRAMES_OF_A_CHILD + message).failures == ((failure,) if failure else ())


def test_plain_pickle_is_no_child():
    frames = 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\n    pickle.load(file)\n'
    assert read_evidence(frames + "AttributeError: module '__main__' has no attribute 'work'").failures == ()


@pytest.mark.parametrize("coding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_long_log_as_windows_saves_it(coding):
    saved = ("epoch 1: loss 0.5\n" * 100_000 + BOOTSTRAP).replace("\n", "\r\n").encode(coding)
    assert read_evidence(read_error(io.BytesIO(saved))) == read_evidence(BOOTSTRAP)


def test_a_prefix_on_each_line_is_left_out():
    prefixed = "".join(f"[rank0]: {line}\n" for line in BOOTSTRAP.splitlines())
    assert read_evidence(prefixed) == read_evidence(BOOTSTRAP)


def test_a_pipe_that_never_ends_is_left():
    class Endless(io.RawIOBase):
        def read(self, size):
            return (BOOTSTRAP.encode() * 100)[:size]

    assert len(read_error(Endless())) < MOST_BYTES


@pytest.mark.parametrize("piece", ["File ", "a.py ", " ", "\x1b]", "<a href=", 'File "', "-", "a.ipynb Cell "])
def test_no_text_takes_long(piece):
    began = time.process_time()
    read_evidence(f"{piece * 400}\n" * 5_000)
    assert time.process_time() - began < 10
