"""Drive the pages without a browser."""

from streamlit.testing.v1 import AppTest

from tests.support import ROOT


def go(app, page):
    app.switch_page(str(ROOT / "pages" / f"{page}.py")).run()
    assert not app.exception
    return app


def opened(page, session=None):
    app = AppTest.from_string("from app import main; main()", default_timeout=120)
    if session:
        app.session_state["session"] = session
    return go(app.run(), page)


def tab(app, key, title):
    app.session_state[key] = title
    assert not app.run().exception
    return app


def text(app):
    return " ".join(one.value for one in (*app.markdown, *app.caption, *app.error)).replace("\\", "")


def labelled(widgets, start):
    return next(one for one in widgets if one.label.startswith(start))
