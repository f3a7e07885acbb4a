"""The sign-in screen and the sign-out button."""

import streamlit as st

from pages.server.sign_in import SignInPolicy, get_user_id
from pages.server.sign_in_middleware import SIGN_IN_ENDED_HEADER
from pages.shared import show


def require_sign_in(policy: SignInPolicy) -> str:
    """Return the user's id, or stop the page with no data drawn. `SignInMiddleware` removes an expired sign-in."""
    if not st.user.get("is_logged_in"):
        st.title("Wattlens", anchor=False)
        if st.context.headers.get(SIGN_IN_ENDED_HEADER):
            show.need("Your sign-in has expired. Sign in again to carry on.")
        st.button("Sign in", on_click=st.login, type="primary")
        st.stop()
    claims = st.user.to_dict()
    if not policy.allows_user(claims):
        account = claims.get("email") or "This account"
        st.error(show.plain(f"{account} is not on the list of allowed users, or is not verified."))
        st.button("Sign out", on_click=st.logout)
        st.stop()
    return get_user_id(claims)


def draw_sign_out_button() -> None:
    # Not a callback: `hold_browser_work` may drop the callbacks that were registered before it.
    if st.button(f"Sign out {show.plain(str(st.user['email']))}", key="sign-out", type="tertiary"):
        st.logout()
        st.stop()
