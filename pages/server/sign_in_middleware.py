"""ASGI middleware that ends access when a sign-in expires or its user signs out.

Callbacks, fragment reruns, downloads and uploads do not pass through app.py, so the check is on the connection.
"""

import asyncio
import time
from http import HTTPStatus

from starlette import status
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pages.server.cookies import get_public_port, get_route, replace_request_cookies
from pages.server.sign_in import Claims, SignInPolicy, compute_expiry, get_user_id
from pages.server.streamlit_internals import (
    DOWNLOAD_ROUTE,
    SIGN_IN_COOKIE_PREFIXES,
    SIGN_OUT_ROUTE,
    UPLOAD_ROUTE,
    read_sign_in_claims,
)

# A request header for the script thread, which is not empty if the connection's sign-in had ended.
SIGN_IN_ENDED_HEADER = "x-wattlens-sign-in-ended"
# The longest that an idle connection outlives its sign-in. A message is checked when it arrives.
CHECK_INTERVAL_SECONDS = 1


class SignInMiddleware:
    def __init__(self, app: ASGIApp, policy: SignInPolicy) -> None:
        self._app = app
        self._policy = policy
        self._expiry_by_revoked_token: dict[str, float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        route = get_route(connection)
        claims = read_sign_in_claims(connection.cookies)
        valid_claims = claims if claims and self._is_valid(claims) else None
        is_allowed = valid_claims is not None and self._policy.allows_user(valid_claims)
        if scope["type"] == "websocket":
            headers = MutableHeaders(scope=scope)
            headers[SIGN_IN_ENDED_HEADER] = "true" if claims and not valid_claims else ""
            if valid_claims:
                receive = self._guard_websocket(valid_claims, receive, send)
            else:
                replace_request_cookies(headers, _remove_sign_in_cookies(connection.cookies))
        elif route.startswith((DOWNLOAD_ROUTE, UPLOAD_ROUTE)) and not is_allowed:
            await PlainTextResponse("Sign in first.", HTTPStatus.FORBIDDEN)(scope, receive, send)
            return
        elif route == SIGN_OUT_ROUTE and valid_claims:
            self._revoke_token(valid_claims)
        await self._app(scope, receive, send)

    def _is_valid(self, claims: Claims) -> bool:
        return time.time() < compute_expiry(claims) and _get_token_id(claims) not in self._expiry_by_revoked_token

    def _revoke_token(self, claims: Claims) -> None:
        """Deleting the cookie does not disconnect the browser's other tabs."""
        now = time.time()
        unexpired = {token_id: expiry for token_id, expiry in self._expiry_by_revoked_token.items() if expiry > now}
        self._expiry_by_revoked_token = unexpired | {_get_token_id(claims): compute_expiry(claims)}

    def _guard_websocket(self, claims: Claims, receive: Receive, send: Send) -> Receive:
        """Return a `receive` that closes the socket when access ends. The page then reconnects, as signed out."""

        async def receive_while_valid() -> Message:
            next_message = asyncio.ensure_future(receive())
            try:
                while self._is_valid(claims):
                    if next_message.done():
                        return next_message.result()
                    await asyncio.wait([next_message], timeout=CHECK_INTERVAL_SECONDS)
            finally:
                next_message.cancel()
            await send({"type": "websocket.close", "code": status.WS_1000_NORMAL_CLOSURE})
            return {"type": "websocket.disconnect", "code": status.WS_1000_NORMAL_CLOSURE}

        return receive_while_valid


class SignInCookieMiddleware:
    """Prefix Streamlit's sign-in cookies with the port, so that two servers on one host do not overwrite them."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        connection = HTTPConnection(scope)
        prefix = f"wattlens_{get_public_port(connection.headers.get('host', ''))}"
        cookies = connection.cookies
        renamed = {name.removeprefix(prefix): value for name, value in cookies.items() if name.startswith(f"{prefix}_")}
        replace_request_cookies(MutableHeaders(scope=scope), cookies | renamed)

        async def send_with_renamed_cookies(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [
                    (name, prefix.encode() + value) if _sets_sign_in_cookie(name, value) else (name, value)
                    for name, value in message.get("headers", [])
                ]
            await send(message)

        await self._app(scope, receive, send_with_renamed_cookies)


def _sets_sign_in_cookie(header_name: bytes, header_value: bytes) -> bool:
    return header_name == b"set-cookie" and header_value.decode("latin-1").startswith(SIGN_IN_COOKIE_PREFIXES)


def _remove_sign_in_cookies(cookies: dict[str, str]) -> dict[str, str]:
    return {name: value for name, value in cookies.items() if not name.startswith(SIGN_IN_COOKIE_PREFIXES)}


def _get_token_id(claims: Claims) -> str:
    return repr((get_user_id(claims), claims.get("iat"), claims.get("nonce")))
