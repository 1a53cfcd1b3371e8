"""Decides when each open document is checked, and sends the editor what has changed."""

import asyncio
import gc
import logging
import os
from collections.abc import Iterable

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from spawnfix.config import ConfigError
from spawnfix.lsp.checking import CheckedDocument, check_document
from spawnfix.lsp.diagnostics import diagnostics_by_uri
from spawnfix.lsp.open_documents import OpenDocuments
from spawnfix.output.text import internal_error

_DEBOUNCE_SECONDS = 0.002
"""This is just long enough to read the keystrokes that arrived during the last check."""


class Publisher:
    def __init__(self, server: LanguageServer, documents: OpenDocuments) -> None:
        self._server = server
        self._documents = documents
        self._checked: dict[str, CheckedDocument] = {}
        self._waiting: dict[str, None] = {}
        """These documents are to be checked, in this order."""
        self._marked: dict[str, set[str]] = {}
        """These are the buffers of each document in which the editor shows diagnostics."""
        self._edited: set[str] = set()
        """These buffers get an answer even if they have no diagnostics."""
        self._told: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None

    def changed(self, uri: str, buffers: Iterable[str] = ()) -> None:
        """Checks this document first, then those that import it. The named buffers get an answer even if clean."""
        real_path = os.path.realpath(self._documents.path(uri))
        readers = [other for other, checked in self._checked.items() if real_path in checked.files.consulted]
        self._edited.update(buffers)
        self._schedule([uri, *readers])

    def current_owner_of(self, uri: str) -> CheckedDocument | None:
        """Returns the document that a buffer belongs to as it is now, or None if it is closed or cannot be checked."""
        owner = self._documents.owner(uri)
        if owner is None:
            return None
        if owner in self._waiting:
            self._publish(owner)
        return self._checked.get(owner)

    def all_changed(self) -> None:
        self._schedule([*self._documents.scripts, *self._documents.notebooks])

    def stop(self) -> None:
        self._waiting.clear()

    def _schedule(self, uris: list[str]) -> None:
        self._waiting = dict.fromkeys([*uris, *self._waiting])
        if self._timer:
            self._timer.cancel()
        if self._waiting:
            self._timer = asyncio.get_running_loop().call_later(_DEBOUNCE_SECONDS, self._publish_next)

    def _publish_next(self) -> None:
        """Checks just one document, so that a keystroke need not wait for every other open file."""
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
        self._checked.pop(uri, None)
        found = self._check(uri) if self._documents.is_open(uri) else {}
        edited = {buffer_uri for buffer_uri in self._edited if self._documents.owner(buffer_uri) in (uri, None)}
        self._edited -= edited
        for buffer_uri in sorted(self._marked.pop(uri, set()) | found.keys() | edited):
            buffer = self._documents.buffers.get(buffer_uri)
            version = buffer.version if buffer else None
            params = types.PublishDiagnosticsParams(buffer_uri, found.get(buffer_uri, []), version)
            self._server.text_document_publish_diagnostics(params)
        if found:
            self._marked[uri] = set(found)

    def _check(self, uri: str) -> dict[str, list[types.Diagnostic]]:
        name = self._documents.path(uri).name
        try:
            checked = check_document(self._documents, uri)
            found = diagnostics_by_uri(checked)
        except ConfigError as error:
            self._tell_once(str(error))
            return {}
        except Exception as error:
            logging.getLogger(__name__).exception("cannot check %s", uri)
            self._tell_once(f"{name}: {internal_error(type(error).__name__)}. The log has more.")
            return {}
        for crash in checked.report.internal_errors:
            self._tell_once(f"{name}: {internal_error(crash)}")
        self._checked[uri] = checked
        return found

    def _tell_once(self, message: str) -> None:
        if message not in self._told:
            self._told.add(message)
            self._server.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"spawnfix: {message}"))
