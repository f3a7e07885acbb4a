"""ASGI middleware that identifies each browser and each reconnection, and admits uploads."""

from http import HTTPStatus

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.server import cookies
from pages.server.store import WorkStore
from pages.server.streamlit_internals import DOWNLOAD_ROUTE, HEALTH_ROUTE, PREVIOUS_TAB_SUBPROTOCOL_INDEX, UPLOAD_ROUTE

# Request headers for the script thread. A value that the client sent is overwritten.
BROWSER_ID_HEADER = "x-wattlens-browser-id"
PREVIOUS_TAB_HEADER = "x-wattlens-previous-tab"


class ReconnectionMiddleware:
    """Give every WebSocket connection a new Streamlit session, and pass the previous one's id in a header.

    Streamlit would resume a session for whoever knows its id, with its fragments and downloads, and without running
    the checks in app.py.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            headers = MutableHeaders(scope=scope)
            subprotocols = [name.strip() for name in headers.get("sec-websocket-protocol", "").split(",")]
            headers["sec-websocket-protocol"] = ", ".join(subprotocols[:PREVIOUS_TAB_SUBPROTOCOL_INDEX])
            headers[PREVIOUS_TAB_HEADER] = "".join(subprotocols[PREVIOUS_TAB_SUBPROTOCOL_INDEX:])
        await self._app(scope, receive, send)


class BrowserMiddleware:
    """Issue the browser cookie, keep the status cookie current, and reject an upload that has no room or no owner."""

    def __init__(self, app: ASGIApp, store: WorkStore) -> None:
        self._app = app
        self._store = store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        route = cookies.get_route(connection)
        existing_id = cookies.read_browser_id(connection)
        browser_id = existing_id or cookies.create_browser_id()
        MutableHeaders(scope=scope)[BROWSER_ID_HEADER] = browser_id

        async def send_with_cookies(message: Message) -> None:
            if message["type"] in ("http.response.start", "websocket.accept"):
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                if existing_id is None:
                    # A page's other requests run in parallel, and each would get a different id.
                    if scope["type"] == "websocket" or headers.get("content-type", "").startswith("text/html"):
                        headers.append("set-cookie", cookies.format_browser_cookie(connection, browser_id))
                elif route.startswith((HEALTH_ROUTE, DOWNLOAD_ROUTE)):
                    self._append_status_cookie(headers, connection, browser_id)
            await send(message)

        is_upload = scope.get("method") == "PUT" and route.startswith(UPLOAD_ROUTE)
        rejection = self._check_upload(connection, browser_id) if is_upload else None
        await (rejection or self._app)(scope, receive, send_with_cookies)

    def _append_status_cookie(self, headers: MutableHeaders, connection: HTTPConnection, browser_id: str) -> None:
        """A save causes no page run, so the response that delivers the study file is what reports it."""
        if work := self._store.find_connected_work(browser_id):
            cookie = cookies.format_status_cookie(connection, has_data=work.has_data, is_unsaved=work.is_unsaved)
            headers.append("set-cookie", cookie)

    def _check_upload(self, connection: HTTPConnection, browser_id: str) -> Response | None:
        work = self._store.find_connected_work(browser_id)
        if work is None or not cookies.get_route(connection).startswith(f"{UPLOAD_ROUTE}{work.last_tab_id}/"):
            return PlainTextResponse("The upload's tab does not hold this browser's work.", HTTPStatus.FORBIDDEN)
        content_length = connection.headers.get("content-length", "")
        if not content_length.isdecimal():
            return PlainTextResponse("An upload needs a Content-Length header.", HTTPStatus.LENGTH_REQUIRED)
        if not self._store.can_fit_upload(int(content_length)):
            work.report_rejected_upload()
            return PlainTextResponse("The upload exceeds the server's free memory.", HTTPStatus.CONTENT_TOO_LARGE)
        return None
