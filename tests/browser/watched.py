"""Serve the dashboard and record what it does behind the page. Arguments: directory, port, NAME=value variables."""

import gc
import json
import os
import sys
import threading
import time
from pathlib import Path

from streamlit.web import cli

from engine import Session
from engine.home import APP
from engine.intake.survey import Survey

folder, port = Path(sys.argv[1]), sys.argv[2]
sys.stdout = sys.stderr = (folder / "log").open("w", buffering=1)
(folder / "pid").write_text(str(os.getpid()))
os.environ.update(assignment.split("=") for assignment in sys.argv[3:])
events = (folder / "events").open("w", buffering=1)


def audit(event, arguments):
    address = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo") and address[0] != "127.0.0.1":
        print("connect", address, file=events)
        raise OSError("only loopback is allowed in this test")
    is_write = event == "open" and not isinstance(arguments[0], int) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if is_write and not any(part in str(arguments[0]) for part in ("__pycache__", os.devnull, str(folder))):
        print("write", arguments[0], file=events)


def count():
    while True:
        if (folder / "ask").exists():
            sessions = sum(type(one) is Session and one.has_survey for one in gc.get_objects())
            working = sum("_work" in one.name for one in threading.enumerate() if "asyncio" not in one.name)
            (folder / "ask").write_text(json.dumps({"sessions": sessions, "working": working}))
            (folder / "ask").replace(folder / "answer")
        time.sleep(0.1)


def failing(survey, name, real=Survey.mean_sentence):
    if survey.name == "fault.csv":
        raise ValueError(survey.ids[0])
    return real(survey, name)


Survey.mean_sentence = failing
sys.addaudithook(audit)
threading.Thread(target=count, daemon=True).start()
cli.main(["run", str(APP), f"--server.port={port}"])
