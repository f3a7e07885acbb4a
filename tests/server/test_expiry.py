"""When a sign-in ends."""

import asyncio
import math
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from pages.server import sign_in_middleware
from pages.server.sign_in import SignInPolicy, compute_expiry

HOUR = 3_600
ISSUED_AT = 1_800_000_000


@pytest.mark.parametrize(
    ("claims", "expected_expiry"),
    [
        ({"iat": ISSUED_AT, "exp": ISSUED_AT + HOUR}, ISSUED_AT + HOUR),
        ({"iat": ISSUED_AT, "exp": ISSUED_AT + 720 * HOUR}, ISSUED_AT + 10 * HOUR),
        ({"iat": ISSUED_AT}, ISSUED_AT + 10 * HOUR),
        ({"exp": ISSUED_AT + 720 * HOUR}, 0),
        ({"iat": ISSUED_AT, "exp": "never"}, 0),
        ({"iat": math.inf}, 0),
        ({}, 0),
    ],
)
def test_access_ends_at_the_tokens_expiry_or_after_ten_hours(claims, expected_expiry):
    assert compute_expiry(claims) == expected_expiry


def test_a_message_that_arrives_after_the_expiry_never_reaches_the_application(monkeypatch):
    clock = SimpleNamespace(now=ISSUED_AT)
    arrival_times = iter([ISSUED_AT + HOUR - 1, ISSUED_AT + HOUR])
    received_types = []
    sent_types = []
    monkeypatch.setattr(sign_in_middleware, "time", SimpleNamespace(time=lambda: clock.now))
    monkeypatch.setattr(
        sign_in_middleware, "read_sign_in_claims", lambda _: {"iat": ISSUED_AT, "exp": ISSUED_AT + HOUR}
    )

    async def receive_message():
        clock.now = next(arrival_times)
        return {"type": "websocket.receive", "bytes": b"a fragment rerun"}

    async def send_message(message):
        sent_types.append(message["type"])

    async def run_application(scope, receive, send):
        for _ in range(2):
            received_types.append((await receive())["type"])

    middleware = sign_in_middleware.SignInMiddleware(run_application, SignInPolicy(allowed_emails=frozenset()))
    scope = {"type": "websocket", "path": "/_stcore/stream", "headers": []}
    # Playwright may have an event loop running on this thread.
    with ThreadPoolExecutor(1) as executor:
        executor.submit(asyncio.run, middleware(scope, receive_message, send_message)).result()
    assert received_types == ["websocket.receive", "websocket.disconnect"]
    assert sent_types == ["websocket.close"]
