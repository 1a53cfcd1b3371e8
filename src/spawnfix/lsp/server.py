"""The protocol's messages, each passed to the part that handles it."""

import gc
import logging
from dataclasses import replace
from typing import Any, cast

from lsprotocol import types
from pygls.exceptions import JsonRpcContentModified, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

from spawnfix import __version__
from spawnfix.lsp import actions
from spawnfix.lsp.edits import Abilities, NoEditError
from spawnfix.lsp.hover import hover
from spawnfix.lsp.lifecycle import OrderedProtocol
from spawnfix.lsp.malformed import QuietServer
from spawnfix.lsp.open_documents import OpenDocuments
from spawnfix.lsp.publishing import Publisher

# This asks for markdown cells too, because messages count all cells.
_NOTEBOOKS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("jupyter-notebook")], save=True
)
_ACTIONS = types.CodeActionOptions([actions.QUICK_FIX, actions.FIX_ALL, actions.FIX_NOTEBOOK], resolve_provider=True)
_APPLY = "spawnfix.apply"
_WATCHED = types.DidChangeWatchedFilesRegistrationOptions(
    [types.FileSystemWatcher("**/*.py"), types.FileSystemWatcher("**/pyproject.toml")]
)
_STALE = "The code has changed since this fix was offered. Ask again."


def serve() -> int:
    """Serves until the editor is done, and returns the exit status."""
    # Editors cancel requests that are answered already, and pygls warns of each.
    logging.getLogger("pygls").setLevel(logging.ERROR)
    server = QuietServer("spawnfix", __version__, notebook_document_sync=_NOTEBOOKS, protocol_cls=OrderedProtocol)
    documents = OpenDocuments()
    publisher = Publisher(server, documents)
    _follow_documents(server, documents, publisher)
    _answer_requests(server, documents, publisher)
    # Every check leaves trees with cycles, and collecting them should not walk the protocol's classes too.
    gc.freeze()
    server.start_io()
    return cast(OrderedProtocol, server.protocol).exit_status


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
        if not _takes_actions(params.capabilities):
            # Such an editor knows this capability only as `true`.
            del server.protocol.fm.feature_options[types.TEXT_DOCUMENT_CODE_ACTION]

    @server.feature(types.INITIALIZED)
    def watch_files(params: types.InitializedParams) -> None:
        workspace = server.client_capabilities.workspace
        watching = workspace.did_change_watched_files if workspace else None
        if watching and watching.dynamic_registration:
            registration = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, _WATCHED)
            server.client_register_capability(types.RegistrationParams([registration]))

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
    def offer(params: types.CodeActionParams) -> list[types.CodeAction] | list[types.Command]:
        checked, client = publisher.current_owner_of(params.text_document.uri), server.client_capabilities
        if checked is None:
            return []
        if _takes_actions(client):
            return list(actions.offer(checked, params, _abilities(client)))
        if client.workspace is None or not client.workspace.apply_edit:
            return []
        offered = actions.offer(checked, params, replace(_abilities(client), resolves=True))
        return [types.Command(action.title, _APPLY, arguments=[action.data]) for action in offered]

    @server.feature(types.CODE_ACTION_RESOLVE)
    def resolve(action: types.CodeAction) -> types.CodeAction:
        if isinstance(action.data, dict) and (effect := effect_of(action.data)):
            action.edit, action.command = effect
        return action

    @server.command(_APPLY)
    def apply(*arguments: Any) -> None:
        if len(arguments) != 1 or not isinstance(arguments[0], dict):
            raise JsonRpcInvalidParams
        if effect := effect_of(arguments[0]):
            server.workspace_apply_edit(types.ApplyWorkspaceEditParams(effect.edit))
            if effect.command:
                show_notes(*effect.command.arguments or ())

    @server.command(actions.SHOW_NOTES)
    def show_notes(*notes: Any) -> None:
        for note in notes:
            server.window_show_message(types.ShowMessageParams(types.MessageType.Info, f"spawnfix: {note}"))

    def effect_of(data: dict[str, Any]) -> actions.Effect | None:
        uri = str(data.get("uri"))
        if owner := documents.owner(uri):
            publisher.changed(owner)  # A neighbour or the settings may have changed on disk, unannounced.
        checked = publisher.current_owner_of(uri)
        if checked is None:
            raise JsonRpcContentModified(_STALE)
        try:
            return actions.effect_of(checked, data, _abilities(server.client_capabilities))
        except actions.StaleError:
            raise JsonRpcContentModified(_STALE) from None
        except NoEditError as error:
            server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, f"spawnfix: {error}"))
            return None


def _takes_actions(client: types.ClientCapabilities) -> bool:
    """Tells whether the editor understands an action that holds its edit. Any other can only be offered commands."""
    support = client.text_document.code_action if client.text_document else None
    return support is not None and support.code_action_literal_support is not None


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
