"""A session with `lustrate lsp`, through the client of pygls, which checks every message's type."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from lsprotocol import types
from pygls.lsp.client import LanguageClient

# Only a server that hangs takes so long.
PATIENCE = 60


class Session(LanguageClient):
    def __init__(self) -> None:
        super().__init__("lustrate-tests", "1")
        self.versions: dict[str, int] = {}
        # By URI: all that has been published about the present text, and whether that is all.
        self.published: dict[str, list[list[types.Diagnostic]]] = {}
        self.is_checked: dict[str, bool] = {}
        self.news = asyncio.Event()
        self.refreshes = 0

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def on_diagnostics(params: types.PublishDiagnosticsParams) -> None:
            if params.version == self.versions.get(params.uri):
                self.published.setdefault(params.uri, []).append(list(params.diagnostics))
                self.news.set()

        @self.feature("$/lustrate/checked")
        def on_checked(params: Any) -> None:
            if params.version == self.versions.get(params.uri):
                self.is_checked[params.uri] = True
                self.news.set()

        @self.feature(types.WORKSPACE_INLAY_HINT_REFRESH)
        def on_refresh(params: None) -> None:
            self.refreshes += 1

    @property
    def pid(self) -> int:
        return self._server.pid

    def forget(self, uri: str) -> None:
        self.published[uri] = []
        self.is_checked[uri] = False

    def type(self, uri: str, text: str) -> None:
        """Opens the document with this text, or changes it to that."""
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        self.forget(uri)
        if version == 1:
            item = types.TextDocumentItem(uri, "lustre", version, text)
            self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
            changes = [types.TextDocumentContentChangeWholeDocument(text)]
            self.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    async def wait(self) -> None:
        self.news.clear()
        await asyncio.wait_for(self.news.wait(), PATIENCE)

    async def first(self, uri: str) -> list[types.Diagnostic]:
        """What is published first about the present text: its errors and warnings."""
        while not self.published[uri]:
            await self.wait()
        return self.published[uri][0]

    async def last(self, uri: str) -> list[types.Diagnostic]:
        """The diagnostics of the present text, once it has been checked."""
        while not self.is_checked[uri]:
            await self.wait()
        return self.published[uri][-1]


@asynccontextmanager
async def session(program: str, *flags: str) -> AsyncIterator[Session]:
    client = Session()
    await client.start_io(program, "lsp", *flags)
    server = client._server
    try:
        hints = types.InlayHintWorkspaceClientCapabilities(refresh_support=True)
        capabilities = types.ClientCapabilities(types.WorkspaceClientCapabilities(inlay_hint=hints))
        await client.initialize_async(types.InitializeParams(capabilities))
        client.initialized(types.InitializedParams())
        yield client
        await client.shutdown_async(None)
        client.exit(None)
        assert await asyncio.wait_for(server.wait(), PATIENCE) == 0
    finally:
        if server.returncode is None:
            server.kill()
        await client.stop()
