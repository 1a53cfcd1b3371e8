import json
import os
from pathlib import Path


class MessageError(Exception):
    pass


def blocking_request(request_type, request="", timeout_sec=5, parent=None):
    """Returns the browser's data, or None if it does not answer in time. An error in its answer is raised."""
    assert timeout_sec, "this would wait for ever in a runtime without a browser"
    answer = Path(os.environ["BROWSER"], f"{request_type}.json")
    if not answer.exists():
        return None
    reply = json.loads(answer.read_text())
    if "error" in reply:
        raise MessageError(reply["error"])
    return reply.get("data")
