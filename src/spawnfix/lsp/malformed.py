"""Messages that break the protocol: a request gets an error as its answer, and the user is not bothered."""

from typing import Any

from pygls.exceptions import JsonRpcException, PyglsError
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol


class AnsweringProtocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """Answers a request that cannot be read. pygls only logs it, which leaves the editor waiting."""
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "method" in data and isinstance(data.get("id"), int | str):
                self._send_response(data["id"], error=error.to_response_error())
            raise


class QuietServer(LanguageServer):
    def report_server_error(self, error: Exception, source: type[PyglsError | JsonRpcException]) -> None:
        """Keeps quiet about an unreadable message: pygls has logged it, and the user can do nothing about it."""
        if source is not JsonRpcException:
            super().report_server_error(error, source)
