"""Start the dashboard."""

import os
import subprocess
import sys
from pathlib import Path

from engine.home import APP, STUDY_VARIABLE
from engine.problems import InputError


def serve(host: str | None, port: int | None, study: Path | None, sign_in: Path | None) -> None:
    # -P keeps the working folder off the import path, where a user's own `pages` or `engine` would shadow ours.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(APP)]
    command += [f"--server.{name}={value}" for name, value in (("address", host), ("port", port)) if value]
    if sign_in:
        if not sign_in.is_file():
            raise InputError("unreadable-file", f"Could not open {sign_in}.")
        command.append(f"--secrets.files={sign_in.resolve()}")
    if study:
        os.environ[STUDY_VARIABLE] = str(study.resolve())
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    # Becoming the server lets a service manager's signals reach it.
    os.execv(sys.executable, command)
