import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import free_port

# The job's second part ends the scheduler that the test started, and then blocks.
JOB = """
import os, signal, sys, time
from pathlib import Path
from engine import InputError
from engine.cluster import workers_at
from engine.export.files import open_output

address, scheduler_pid, output_path = sys.argv[1:]

def run_part(index):
    if index == 1:
        os.kill(int(scheduler_pid), signal.SIGKILL)
        time.sleep(600)
    return b"new"

try:
    with workers_at(address) as workers, open_output(Path(output_path)) as file:
        for content in workers.map(run_part, range(8)):
            file.write(content)
except InputError as error:
    sys.exit(str(error))
"""


def test_a_scheduler_that_stops_during_a_job_gives_one_sentence_and_changes_no_file(tmp_path):
    distributed = pytest.importorskip("distributed")
    port = free_port()
    address = f"tcp://127.0.0.1:{port}"
    output_path = tmp_path / "scores.csv"
    output_path.write_text("old")
    with ExitStack() as stack:

        def start_dask(*arguments):
            local_options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            command = [Path(sys.executable).with_name("dask"), *arguments, *local_options]
            process = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        scheduler = start_dask("scheduler", "--port", str(port))
        start_dask("worker", address, "--nthreads", "1", "--no-nanny")
        with distributed.Client(address, timeout=60, set_as_default=False) as client:
            client.wait_for_workers(1, 60)
        command = [sys.executable, "-c", JOB, address, str(scheduler.pid), output_path]
        result = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
    assert result.stderr == f"The scheduler at {address} stopped answering before the job was done.\n"
    assert output_path.read_text() == "old"
