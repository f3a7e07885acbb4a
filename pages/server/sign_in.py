"""The sign-in policy: whether sign-in is required, who is allowed, and until when."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from engine import InputError
from engine.problems import listing

# A working day with its breaks.
MAX_SIGN_IN_SECONDS = 10 * 3600
MIN_COOKIE_SECRET_LENGTH = 32
_REQUIRED_AUTH_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")

type Claims = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class SignInPolicy:
    """Read once at the start, so that a settings file that later goes missing cannot open the server."""

    allowed_emails: frozenset[str]

    def allows_user(self, claims: Claims) -> bool:
        is_verified = str(claims.get("email_verified")).casefold() != "false"
        return is_verified and str(claims.get("email") or "").casefold() in self.allowed_emails


def read_sign_in_policy(is_required: bool) -> SignInPolicy | None:
    """Return None if sign-in is neither required nor configured. Raise `InputError` if its settings are incomplete."""
    auth_settings = _read_secrets_section("auth")
    wattlens_settings = _read_secrets_section("wattlens")
    if not (is_required or auth_settings or wattlens_settings):
        return None
    users = wattlens_settings.get("allowed_users")
    allowed_emails = {str(user).strip().casefold() for user in users} - {""} if isinstance(users, list) else set()
    missing_names = [f"auth.{name}" for name in _REQUIRED_AUTH_SETTINGS if not auth_settings.get(name)]
    if not allowed_emails:
        missing_names.append("wattlens.allowed_users")
    if missing_names:
        reason = "A study that others can reach needs sign-in" if is_required else "Sign-in is incomplete"
        raise InputError("no-sign-in", f"{reason}: give --sign-in a file that sets {listing(missing_names)}.")
    if len(str(auth_settings["cookie_secret"])) < MIN_COOKIE_SECRET_LENGTH:
        message = f"auth.cookie_secret must be {MIN_COOKIE_SECRET_LENGTH} or more random characters."
        raise InputError("no-sign-in", message)
    return SignInPolicy(allowed_emails=frozenset(allowed_emails))


def compute_expiry(claims: Claims) -> float:
    """Return the Unix time at which access ends: the earlier of `exp` and `iat` + `MAX_SIGN_IN_SECONDS`.

    Without a numeric `iat` the time of sign-in is unknown, so access has already ended.
    """
    issued_at = claims.get("iat")
    expires_at = claims.get("exp", math.inf)
    if not (isinstance(issued_at, int | float) and isinstance(expires_at, int | float)):
        return 0
    if not math.isfinite(issued_at) or math.isnan(expires_at):
        return 0
    return min(expires_at, issued_at + MAX_SIGN_IN_SECONDS)


def get_user_id(claims: Claims) -> str:
    """OpenID Connect identifies an account by issuer and subject. An email address can pass to someone else."""
    return repr((claims.get("iss"), claims.get("sub")))


def _read_secrets_section(name: str) -> Mapping[str, Any]:
    try:
        section = st.secrets.get(name)
    except StreamlitSecretNotFoundError, ValueError:
        return {}
    return section if isinstance(section, Mapping) else {}
