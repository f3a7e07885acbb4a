"""A user with no browser: it speaks Streamlit's protocol, so that many can be online at once on a small machine."""

from contextlib import ExitStack

import httpx
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect


class User:
    def __init__(self, address, page="", cookies=None, previous_tab_id=None):
        self._open = ExitStack()
        self._page = page
        self.http = self._open.enter_context(httpx.Client(base_url=address, trust_env=False, timeout=120))
        self.http.cookies.update(cookies)
        self.http.get("/")
        self.http.get("/_stcore/health")
        self.cookies = self.http.cookies
        self._token = self.cookies.get("_streamlit_xsrf")
        subprotocols = ["streamlit", self._token]
        if previous_tab_id:
            subprotocols.append(previous_tab_id)
        stream = connect(
            f"{address.replace('http', 'ws')}/_stcore/stream",
            origin=address,
            subprotocols=subprotocols,
            additional_headers={"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in self.cookies.jar)},
            max_size=None,
            proxy=None,
        )
        self._socket = self._open.enter_context(stream)
        self.elements = []
        self.received = b""

    def __enter__(self):
        self.rerun()
        return self.wait()

    def __exit__(self, *_):
        self._open.close()

    def rerun(self, **widget):
        message = BackMsg(rerun_script={"page_name": self._page, "widget_states": {"widgets": [widget] * bool(widget)}})
        self._socket.send(message.SerializeToString())

    def wait(self, until=None):
        """Read until the page has been drawn to its end, or until `until` holds."""
        while True:
            finished = self._next()
            is_whole = (
                finished.HasField("script_finished") and finished.script_finished == finished.FINISHED_SUCCESSFULLY
            )
            if until() if until else is_whole:
                return self

    def having(self, kind):
        return [getattr(one, kind) for one in self.elements if one.HasField(kind)]

    @property
    def text(self):
        return " ".join(one.body for one in self.having("markdown")).replace("\\", "")

    def upload(self, content):
        widget, request = self.having("file_uploader")[0].id, {"file_names": ["survey.csv"], "session_id": self.tab_id}
        self._socket.send(BackMsg(file_urls_request=request).SerializeToString())
        while not (reply := self._next()).HasField("file_urls_response"):
            pass
        urls = reply.file_urls_response.file_urls[0]
        sent = self.http.put(
            urls.upload_url, files={"file": ("survey.csv", content)}, headers={"X-Xsrftoken": self._token}
        )
        sent.raise_for_status()
        file = {"name": "survey.csv", "size": len(content), "file_id": urls.file_id, "file_urls": urls}
        self.rerun(id=widget, file_uploader_state_value={"uploaded_file_info": [file]})

    def _next(self):
        message = ForwardMsg.FromString(data := self._socket.recv(120))
        self.received += data
        if message.HasField("new_session"):
            self.tab_id, self.elements = message.new_session.initialize.session_id, []
        elif message.delta.HasField("new_element"):
            self.elements.append(message.delta.new_element)
        return message
