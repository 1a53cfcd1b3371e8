"""What the server's half refuses."""

import json
import urllib.error
import urllib.parse
import urllib.request

import pytest

pytestmark = pytest.mark.executed

REQUEST = {"notebook": {"cells": []}, "kernel": None, "isBusy": False, "options": {}}


def ask(server, route, body=None, *, has_token=True):
    headers = {"Authorization": f"token {server.token}"} if has_token else {}
    request = urllib.request.Request(server.url + route, body and json.dumps(body).encode(), headers)
    try:
        return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request)
    except urllib.error.HTTPError as refusal:
        return refusal


def propose(server, path, body=REQUEST, **options):
    with ask(server, f"spawnfix/proposal?{urllib.parse.urlencode({'path': path})}", body, **options) as answer:
        return answer.status, answer.read().decode()


def test_only_a_signed_in_user_gets_an_answer_and_only_inside_the_servers_folder(server):
    assert propose(server, "-a b.ipynb")[0] == 200
    assert propose(server, "a.ipynb", has_token=False)[0] == 403
    assert [propose(server, path)[0] for path in ("../a.ipynb", "/a.ipynb", "gone/a.ipynb")] == [404] * 3


def test_a_wrong_notebook_is_named_with_the_cause(server):
    status, text = propose(server, "a.ipynb", REQUEST | {"notebook": {"cells": [{"source": 3}]}})
    assert status == 400 and "a.ipynb: the source of cell 1 is not text" in text


def test_browsers_do_not_keep_the_extension_past_an_upgrade(server):
    with ask(server, "lab/extensions/spawnfix/src/plugin.js") as answer:
        assert answer.status == 200 and answer.headers["Cache-Control"] == "no-cache"
