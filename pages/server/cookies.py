"""The cookies that bind work to a browser, and helpers for the cookies of an ASGI request."""

import hmac
import secrets
from collections.abc import Mapping

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection

BROWSER_ID_BYTES = 32
# Both end with the process, as the work does.
_SIGNING_KEY = secrets.token_bytes(32)
_PROCESS_ID = secrets.token_hex(4)


def create_browser_id() -> str:
    return secrets.token_urlsafe(BROWSER_ID_BYTES)


def read_browser_id(connection: HTTPConnection) -> str | None:
    """Return the id in the browser cookie, or None unless this process issued it."""
    cookie = connection.cookies.get(_get_browser_cookie_name(connection), "")
    browser_id, _, signature = cookie.partition(".")
    return browser_id if hmac.compare_digest(signature.encode(), _sign_id(browser_id).encode()) else None


def format_browser_cookie(connection: HTTPConnection, browser_id: str) -> str:
    name = _get_browser_cookie_name(connection)
    return f"{name}={browser_id}.{_sign_id(browser_id)}; HttpOnly; {_format_attributes(connection)}"


def get_status_cookie_name(host: str) -> str:
    """The status cookie holds no secret. leave_warning.js reads it, and it outlives a restart of the server."""
    return f"wattlens_status_{get_public_port(host)}"


def format_status_cookie(connection: HTTPConnection, has_data: bool, is_unsaved: bool) -> str:
    name = get_status_cookie_name(connection.headers.get("host", ""))
    if not has_data:
        return f"{name}=; Max-Age=0; {_format_attributes(connection)}"
    return f"{name}={'unsaved' if is_unsaved else 'saved'}.{_PROCESS_ID}; {_format_attributes(connection)}"


def has_status_from_other_process(cookies: Mapping[str, str], host: str) -> bool:
    status = cookies.get(get_status_cookie_name(host))
    return status is not None and not status.endswith(_PROCESS_ID)


def get_public_port(host: str) -> int:
    """Return the port in the Host header, or else the server's. Browsers share cookies between a host's ports."""
    port = host.rpartition(":")[2]
    return int(port) if port.isdecimal() else int(st.get_option("server.port"))


def get_route(connection: HTTPConnection) -> str:
    """Return the request's path without `server.baseUrlPath`."""
    path: str = connection.scope["path"]
    return path.removeprefix(_get_base_path())


def replace_request_cookies(headers: MutableHeaders, cookies: Mapping[str, str]) -> None:
    headers["cookie"] = "; ".join(f"{name}={value}" for name, value in cookies.items())


def _get_browser_cookie_name(connection: HTTPConnection) -> str:
    return f"wattlens_browser_{get_public_port(connection.headers.get('host', ''))}"


def _sign_id(browser_id: str) -> str:
    return hmac.new(_SIGNING_KEY, browser_id.encode(), "sha256").hexdigest()


def _get_base_path() -> str:
    base_path = str(st.get_option("server.baseUrlPath")).strip("/")
    return f"/{base_path}" if base_path else ""


def _format_attributes(connection: HTTPConnection) -> str:
    # With Strict, the redirect back from a sign-in provider would arrive without the cookie and replace it.
    attributes = f"Path={_get_base_path() or '/'}; SameSite=Lax"
    # Behind a proxy that terminates TLS, only the headers give the browser's scheme.
    is_https = (
        connection.scope["scheme"] in ("https", "wss")
        or connection.headers.get("x-forwarded-proto", "").startswith("https")
        or connection.headers.get("origin", "").startswith("https:")
    )
    return f"{attributes}; Secure" if is_https else attributes
