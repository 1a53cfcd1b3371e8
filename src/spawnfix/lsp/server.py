"""The protocol's messages, each passed to the part that handles it."""

import gc
import logging

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified
from pygls.lsp.server import LanguageServer

from spawnfix import __version__
from spawnfix.lsp import actions
from spawnfix.lsp.desk import Desk
from spawnfix.lsp.edits import Abilities, NoEditError
from spawnfix.lsp.malformed import AnsweringProtocol, QuietServer
from spawnfix.lsp.publishing import Publisher

# Markdown cells too: messages count all cells.
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("jupyter-notebook")], save=True
)
_ACTIONS = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL, actions.FIX_NOTEBOOK], resolve_provider=True)


def serve() -> None:
    # Editors cancel requests that are answered already, and pygls warns of each.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    server = QuietServer("spawnfix", __version__, notebook_document_sync=_NOTEBOOKS, protocol_cls=AnsweringProtocol)
    desk = Desk()
    publisher = Publisher(server, desk)
    _follow_documents(server, desk, publisher)
    _answer_actions(server, desk, publisher)
    # Every check leaves trees with cycles, and collecting them should not walk the protocol's classes too.
    gc.freeze()
    server.start_io()


def _follow_documents(server: LanguageServer, desk: Desk, publisher: Publisher) -> None:
    built_in = server.protocol.fm.builtin_features
    for method in [name for name in built_in if name.startswith(("textDocument/did", "notebookDocument/did"))]:
        del built_in[method]  # The desk keeps the text in pygls's place.

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        workspace = server.workspace
        desk.encoding = types.PositionEncodingKind(workspace.position_encoding).value
        roots = [workspace.root_uri, *(folder.uri for folder in params.workspace_folders or ())]
        desk.root = next((desk.path(uri) for uri in roots if uri and desk.has_folder(uri)), None)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def open_script(params: types.DidOpenTextDocumentParams) -> None:
        desk.open_script(params.text_document)
        publisher.all_changed()  # It may be a module that is not on disk yet.
        publisher.changed(params.text_document.uri, [params.text_document.uri])

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def change_script(params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        desk.change_text(params.text_document, params.content_changes)
        publisher.changed(desk.owner(uri) or uri, [uri])

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def close_script(params: types.DidCloseTextDocumentParams) -> None:
        desk.close(params.text_document.uri)
        publisher.changed(params.text_document.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_OPEN)
    def open_notebook(params: types.DidOpenNotebookDocumentParams) -> None:
        desk.open_notebook(params)
        publisher.changed(params.notebook_document.uri, [item.uri for item in params.cell_text_documents])

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def change_notebook(params: types.DidChangeNotebookDocumentParams) -> None:
        desk.change_notebook(params.notebook_document.uri, params.change)
        texts = params.change.cells.text_content if params.change.cells else None
        publisher.changed(params.notebook_document.uri, [text.document.uri for text in texts or ()])

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_SAVE)
    def save_notebook(params: types.DidSaveNotebookDocumentParams) -> None:
        desk.saved(params.notebook_document.uri)
        publisher.changed(params.notebook_document.uri)

    @server.feature(types.NOTEBOOK_DOCUMENT_DID_CLOSE)
    def close_notebook(params: types.DidCloseNotebookDocumentParams) -> None:
        desk.close(params.notebook_document.uri)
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


def _answer_actions(server: LanguageServer, desk: Desk, publisher: Publisher) -> None:
    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, _ACTIONS)
    def offer(params: types.CodeActionParams) -> list[types.CodeAction]:
        owner = desk.owner(params.text_document.uri)
        snapshot = publisher.current(owner) if owner else None
        return list(actions.offer(snapshot, params, _abilities(server.client_capabilities))) if snapshot else []

    @server.feature(types.CODE_ACTION_RESOLVE)
    def resolve(action: types.CodeAction) -> types.CodeAction:
        if not isinstance(action.data, dict):
            return action
        owner = desk.owner(str(action.data.get("uri")))
        if owner:
            publisher.changed(owner)  # A neighbour or the settings may have changed on disk, unannounced.
        try:
            if not owner or not (snapshot := publisher.current(owner)):
                raise actions.StaleError
            action.edit = actions.edit_of(snapshot, action.data, _abilities(server.client_capabilities))
        except actions.StaleError:
            raise JsonRpcContentModified("The code has changed since this fix was offered. Ask again.") from None
        except NoEditError as error:
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"spawnfix: {error}"))
        return action


def _abilities(client: types.ClientCapabilities) -> Abilities:
    edits = (client.workspace and client.workspace.workspace_edit) or types.WorkspaceEditClientCapabilities()
    code_action = client.text_document and client.text_document.code_action
    resolves = bool(code_action and code_action.resolve_support and "edit" in code_action.resolve_support.properties)
    creates_files = types.ResourceOperationKind.Create in (edits.resource_operations or ())
    return Abilities(resolves, bool(edits.document_changes) or creates_files, creates_files)
