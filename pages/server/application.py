"""The server's middleware and lifespan, and the safe defaults that Streamlit's configuration file cannot express."""

import asyncio
import logging
import traceback
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from pages.server.browser_middleware import BrowserMiddleware, ReconnectionMiddleware
from pages.server.limits import read_limits
from pages.server.sign_in import read_sign_in_policy
from pages.server.sign_in_middleware import SignInCookieMiddleware, SignInMiddleware
from pages.server.store import WorkStore
from pages.server.streamlit_internals import disable_address_lookup
from pages.server.sweeper import Sweeper

_LOOPBACK_HOSTS = ["127.0.0.1", "localhost", "::1", "[::1]"]


class Server:
    """Raises `InputError` if the limits are invalid, or if sign-in is incomplete, or is needed and absent."""

    def __init__(self, serves_study: bool) -> None:
        self._serves_study = serves_study
        self._is_on_loopback = st.get_option("server.address") in _LOOPBACK_HOSTS
        self._proxy_hosts: list[str] = st.get_option("server.allowedHosts")
        # A proxy lets other machines reach the loopback address too.
        is_shared = not self._is_on_loopback or bool(self._proxy_hosts)
        self.sign_in_policy = read_sign_in_policy(is_required=serves_study and is_shared)
        self.store = WorkStore(read_limits())
        self.sweeper = Sweeper(self.store)
        # False under AppTest, which runs the pages without a server.
        self.is_running = False
        # Starlette would write a large upload to a temporary file.
        MultiPartParser.spool_max_size = (st.get_option("server.maxUploadSize") + 1) * 1024**2
        disable_address_lookup()

    def build_middleware(self) -> list[Middleware]:
        middleware = []
        if self._is_on_loopback:
            # A web page that rebinds its own name to the loopback address sends that name as the host.
            middleware.append(Middleware(TrustedHostMiddleware, allowed_hosts=[*_LOOPBACK_HOSTS, *self._proxy_hosts]))
        if self.sign_in_policy:
            middleware.append(Middleware(SignInCookieMiddleware))
            middleware.append(Middleware(SignInMiddleware, policy=self.sign_in_policy))
        middleware.append(Middleware(ReconnectionMiddleware))
        if not self._serves_study:
            middleware.append(Middleware(BrowserMiddleware, store=self.store))
        return middleware

    @asynccontextmanager
    async def run_lifespan(self, app: st.App) -> AsyncIterator[None]:
        logging.setLogRecordFactory(_create_redacted_record)
        sweeper_task = asyncio.create_task(self.sweeper.run_forever())
        self.is_running = True
        yield
        sweeper_task.cancel()


def _create_redacted_record(*arguments: Any, **options: Any) -> logging.LogRecord:
    """Log an exception's type and traceback without its message, which may quote a household's answers."""
    record = logging.LogRecord(*arguments, **options)
    if record.exc_info and (exception_type := record.exc_info[0]):
        record.exc_text = "".join(traceback.format_tb(record.exc_info[2])) + exception_type.__name__
        record.exc_info = None
        record.args = ()
        record.msg = record.msg if isinstance(record.msg, str) else ""
    return record
