"""Decides when each open document is checked, and sends the editor what has changed."""

import asyncio
import gc
import logging
import os
from collections.abc import Iterable

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from spawnfix.batch.job import internal_error
from spawnfix.config import ConfigError
from spawnfix.lsp.desk import Desk
from spawnfix.lsp.diagnostics import diagnostics_by_uri
from spawnfix.lsp.snapshot import Snapshot, take

_DEBOUNCE_SECONDS = 0.002
"""Just long enough to read the keystrokes that arrived during the last check."""


class Publisher:
    def __init__(self, server: LanguageServer, desk: Desk) -> None:
        self._server = server
        self._desk = desk
        self._snapshots: dict[str, Snapshot] = {}
        self._waiting: dict[str, None] = {}
        self._marked: dict[str, set[str]] = {}
        """The buffers of each document in which the editor shows diagnostics."""
        self._edited: set[str] = set()
        self._told: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None

    def changed(self, uri: str, buffers: Iterable[str] = ()) -> None:
        """Checks this document first, then those that import it. The named buffers get an answer even if clean."""
        real = os.path.realpath(self._desk.path(uri))
        readers = [other for other, snapshot in self._snapshots.items() if real in snapshot.files.consulted]
        self._edited.update(buffers)
        self._schedule([uri, *readers])

    def all_changed(self) -> None:
        self._schedule([*self._desk.scripts, *self._desk.notebooks])

    def stop(self) -> None:
        self._waiting.clear()

    def current(self, uri: str) -> Snapshot | None:
        """The document as it is now, checked; None if it is closed or cannot be checked."""
        if uri in self._waiting:
            self._publish(uri)
        return self._snapshots.get(uri)

    def _schedule(self, uris: list[str]) -> None:
        self._waiting = dict.fromkeys([*uris, *self._waiting])
        if self._timer:
            self._timer.cancel()
        if self._waiting:
            self._timer = asyncio.get_running_loop().call_later(_DEBOUNCE_SECONDS, self._publish_next)

    def _publish_next(self) -> None:
        """One at a time, so that a keystroke need not wait for every other open file."""
        if self._waiting:
            self._publish(next(iter(self._waiting)))
        self._schedule([])

    def _publish(self, uri: str) -> None:
        # A check's trees all die at its end. One collection after sending is cheaper than many on the way.
        gc.disable()
        try:
            self._check_and_send(uri)
        finally:
            gc.enable()

    def _check_and_send(self, uri: str) -> None:
        del self._waiting[uri]
        self._snapshots.pop(uri, None)
        found = self._check(uri) if uri in self._desk.scripts or uri in self._desk.notebooks else {}
        edited = {each for each in self._edited if self._desk.owner(each) in (uri, None)}
        self._edited -= edited
        for each in sorted(self._marked.pop(uri, set()) | found.keys() | edited):
            version = buffer.version if (buffer := self._desk.buffers.get(each)) else None
            params = types.PublishDiagnosticsParams(each, found.get(each, []), version)
            self._server.text_document_publish_diagnostics(params)
        if found:
            self._marked[uri] = set(found)

    def _check(self, uri: str) -> dict[str, list[types.Diagnostic]]:
        try:
            snapshot = take(self._desk, uri)
            found = diagnostics_by_uri(snapshot)
        except ConfigError as error:
            self._tell_once(str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("cannot check %s", uri)
            name = self._desk.path(uri).name
            self._tell_once(f"{name}: {internal_error(type(error).__name__)}. The log has more.")
        else:
            self._snapshots[uri] = snapshot
            return found
        return {}

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"spawnfix: {message}"))
