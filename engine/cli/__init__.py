"""The `wattlens` command. Analyses are imported inside the commands, so that `--help` comes up at once."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import click

from engine.cli.analyses import drivers, inspect, select
from engine.cli.dashboard import serve
from engine.cli.forecast import forecast
from engine.cli.homes import allocate, fppri
from engine.cli.options import PATH
from engine.cli.outprofiled import outprofiled
from engine.cli.recommend import recommend
from engine.cli.regressors import regressors
from engine.cli.risk import risk
from engine.cli.study import contacts, lookup, report, save, score
from engine.compiling import NOTICE, told_of_compiling
from engine.export.files import output_transaction
from engine.problems import InputError


@click.group(
    invoke_without_command=True,
    commands=[
        inspect,
        select,
        drivers,
        outprofiled,
        recommend,
        forecast,
        fppri,
        allocate,
        regressors,
        risk,
        save,
        report,
        contacts,
        lookup,
        score,
    ],
)
@click.option("--host", help="Address to listen on.  [default: 127.0.0.1, this machine only]")
@click.option("--port", type=click.IntRange(1, 65535), help="Port to listen on.  [default: 8501]")
@click.option("--study", type=PATH, help="Serve this study to staff: one household at a time, read-only.")
@click.option(
    "--sign-in", type=PATH, metavar="FILE", help="The OpenID Connect settings and the allowed users, as TOML."
)
@click.version_option(package_name="wattlens")
@click.pass_context
def wattlens(
    context: click.Context, host: str | None, port: int | None, study: Path | None, sign_in: Path | None
) -> None:
    """Explain household energy use, and find who cannot afford it. With no command, serve the dashboard."""
    if context.invoked_subcommand is None:
        serve(host, port, study, sign_in)


def _tell_a_terminal() -> None:
    if sys.stderr.isatty():
        click.secho(NOTICE, err=True, dim=True)


def main() -> None:
    try:
        _run_command()
    except InputError as error:
        _exit_with_error(str(error))
    except OSError as error:
        # Such as a full disk under a temporary file, or a full standard output under --help.
        location = f" ({error.filename})" if error.filename else ""
        _exit_with_error(f"The command stopped: {error.strerror or error}{location}.")


def _run_command() -> None:
    """Output files are replaced last, and only if the command succeeded and its results were printed."""
    if sys.stdout is None:
        raise InputError("cannot-write", "Cannot write to standard output, which is closed.")
    # A console that cannot show a column's letters should still show the result.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    with told_of_compiling(_tell_a_terminal), output_transaction():
        try:
            wattlens(prog_name="wattlens")
        except SystemExit as exit_request:
            if exit_request.code:
                raise


def _exit_with_error(message: str) -> NoReturn:
    with suppress(OSError):
        click.echo(message, err=True)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            # Discard the buffer, or the interpreter reports the same failure again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    sys.exit(2)
