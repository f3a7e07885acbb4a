"""Results go to standard output; findings and progress go to standard error."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from engine.batch import Progress
from engine.problems import Finding, InputError, deduplicate_findings

if TYPE_CHECKING:
    import pandas as pd

_TEXT_TO_STDERR = "wattlens.text_to_stderr"


def redirect_text_to_stderr() -> None:
    """Keep standard output for a file's content until the current command ends."""
    click.get_current_context().meta[_TEXT_TO_STDERR] = True


def _print_result(text: str) -> None:
    try:
        click.echo(text, err=click.get_current_context().meta.get(_TEXT_TO_STDERR, False))
    except OSError as error:
        message = f"Cannot write to standard output ({error.strerror}), so no file was changed."
        raise InputError("cannot-write", message) from None


def document(content: dict[str, object]) -> None:
    _print_result(json.dumps(content, indent=2, allow_nan=False))


def findings(found: Iterable[Finding]) -> None:
    for finding in deduplicate_findings(found):
        click.echo(f"{'Check' if finding.warning else 'Note'}: {finding.message}", err=True)


def sentences(lines: Iterable[str]) -> None:
    _print_result("\n".join(filter(None, lines)))


def table(frame: pd.DataFrame, digits: int = 3, max_rows: int | None = None) -> None:
    """Print at most `max_rows` rows, and say so if there are more."""
    import pandas as pd
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from engine.export.tables import cell_text

    grid = Table(box=box.SIMPLE_HEAD)
    for name, dtype in frame.dtypes.items():
        justify = "right" if pd.api.types.is_numeric_dtype(dtype) else "left"
        grid.add_column(str(name).replace("_", " "), justify=justify, overflow="fold")  # type: ignore[arg-type]
    for row in frame.iloc[:max_rows].itertuples(index=False):
        grid.add_row(*(cell_text(cell, digits) for cell in row))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1_000
    with console.capture() as capture:
        console.print(grid)
    _print_result(capture.get().removesuffix("\n"))
    if max_rows is not None and len(frame) > max_rows:
        _print_result(f"These are the first {max_rows:,} of {len(frame):,} rows.")


@contextmanager
def progress(description: str, in_logs: bool = False) -> Iterator[Progress]:
    """A bar on a terminal. Elsewhere, if wanted `in_logs`, a line at each tenth."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    if in_logs and not console.is_terminal:
        told = {0}

        def tell(share: float) -> None:
            if (tenth := int(10 * share)) not in told:
                told.add(tenth)
                click.echo(f"{description}: {tenth / 10:.0%}", err=True)

        yield tell
        return
    with Bar(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(description, total=1)
        yield lambda share: bar.update(task, completed=share)
