import os
from pathlib import Path


def download(filename):
    """Only tells the browser the name. It fetches the file once the cell has ended."""
    if not os.path.exists(filename):
        raise FileNotFoundError(filename)
    Path(os.environ["BROWSER"], "download").write_text(filename)
