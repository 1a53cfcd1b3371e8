"""The protocol's messages, each passed to the part that handles it."""

import gc
import logging

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from spawnfix import __version__
from spawnfix.lsp import actions
from spawnfix.lsp.edits import Abilities, NoEditError
from spawnfix.lsp.hover import hover
from spawnfix.lsp.malformed import AnsweringProtocol, QuietServer
from spawnfix.lsp.open_documents import OpenDocuments
from spawnfix.lsp.publishing import Publisher

# This asks for markdown cells too, because messages count all cells.
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("jupyter-notebook")], save=True
)
_ACTIONS = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL, actions.FIX_NOTEBOOK], resolve_provider=True)
_STALE = "The code has changed since this fix was offered. Ask again."


def serve() -> None:
    # Editors cancel requests that are answered already, and pygls warns of each.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    server = QuietServer("spawnfix", __version__, notebook_document_sync=_NOTEBOOKS, protocol_cls=AnsweringProtocol)
    documents = OpenDocuments()
    publisher = Publisher(server, documents)
    _follow_documents(server, documents, publisher)
    _answer_requests(server, documents, publisher)
    # Every check leaves trees with cycles, and collecting them should not walk the protocol's classes too.
    gc.freeze()
    server.start_io()


def _follow_documents(server: LanguageServer, documents: OpenDocuments, publisher: Publisher) -> None:
    built_in = server.protocol.fm.builtin_features
    for method in list(built_in):
        # `OpenDocuments` keeps the text in pygls's place.
        if method.startswith(("textDocument/did", "notebookDocument/did")):
            del built_in[method]

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        workspace = server.workspace
        documents.encoding = types.PositionEncodingKind(workspace.position_encoding).value
        folders = [folder.uri for folder in params.workspace_folders or ()]
        for uri in [workspace.root_uri, *folders]:
            if uri and documents.has_folder(uri):
                documents.root = documents.path(uri)
                break

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def open_script(params: types.DidOpenTextDocumentParams) -> None:
        documents.open_script(params.text_document)
        publisher.all_changed()  # It may be a module that is not on disk yet.
        publisher.changed(params.text_document.uri, [params.text_document.uri])

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def change_script(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        documents.change_text(params.text_document, params.content_changes)
        publisher.changed(documents.owner(uri) or uri, [uri])

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def close_script(params: types.DidCloseTextDocumentParams) -> None:
        documents.close(params.text_document.uri)
        publisher.changed(params.text_document.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def open_notebook(params: types.DidOpenNotebookDocumentParams) -> None:
        documents.open_notebook(params)
        publisher.changed(params.notebook_document.uri, [item.uri for item in params.cell_text_documents])

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def change_notebook(params: types.DidChangeNotebookDocumentParams) -> None:
        documents.change_notebook(params.notebook_document.uri, params.change)
        texts = params.change.cells.text_content if params.change.cells else None
        publisher.changed(params.notebook_document.uri, [text.document.uri for text in texts or ()])

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_SAVE)
    def save_notebook(params: types.DidSaveNotebookDocumentParams) -> None:
        documents.saved(params.notebook_document.uri)
        publisher.changed(params.notebook_document.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def close_notebook(params: types.DidCloseNotebookDocumentParams) -> None:
        documents.close(params.notebook_document.uri)
        publisher.changed(params.notebook_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def save_script(params: types.DidSaveTextDocumentParams) -> None:
        publisher.changed(params.text_document.uri)

    @server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)
    def change_on_disk(params: types.DidChangeWatchedFilesParams) -> None:
        publisher.all_changed()

    @server.feature(types.SHUTDOWN)
    @server.feature(types.EXIT)
    def stop(params: None) -> None:
        publisher.stop()


def _answer_requests(server: LanguageServer, documents: OpenDocuments, publisher: Publisher) -> None:
    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def describe_launch(params: types.HoverParams) -> types.Hover | None:
        checked = publisher.current_owner_of(params.text_document.uri)
        if checked is None:
            return None
        return hover(checked, params)

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, _ACTIONS)
    def offer(params: types.CodeActionParams) -> list[types.CodeAction]:
        checked = publisher.current_owner_of(params.text_document.uri)
        if checked is None:
            return []
        return list(actions.offer(checked, params, _abilities(server.client_capabilities)))

    @server.feature(types.CODE_ACTION_RESOLVE)
    def resolve(action: types.CodeAction) -> types.CodeAction:
        if not isinstance(action.data, dict):
            return action
        uri = str(action.data.get("uri"))
        if owner := documents.owner(uri):
            publisher.changed(owner)  # A neighbour or the settings may have changed on disk, unannounced.
        checked = publisher.current_owner_of(uri)
        if checked is None:
            raise JsonRpcContentModified(_STALE)
        try:
            action.edit = actions.edit_of(checked, action.data, _abilities(server.client_capabilities))
        except actions.StaleError:
            raise JsonRpcContentModified(_STALE) from None
        except NoEditError as error:
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"spawnfix: {error}"))
        return action


def _abilities(client: types.ClientCapabilities) -> Abilities:
    resolves = False
    if client.text_document and client.text_document.code_action:
        support = client.text_document.code_action.resolve_support
        resolves = support is not None and "edit" in support.properties
    if client.workspace is None or client.workspace.workspace_edit is None:
        return Abilities(resolves)
    edits = client.workspace.workspace_edit
    creates_files = types.ResourceOperationKind.Create in (edits.resource_operations or ())
    checks_versions = bool(edits.document_changes) or creates_files
    return Abilities(resolves, checks_versions, creates_files)
