"""The options that every command on a survey shares."""

from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import output
from engine.problems import InputError

if TYPE_CHECKING:
    from engine.intake.table import Source
    from engine.session import Session

# Option, role and help. Each takes one column or several with commas between, and may be repeated.
_ROLES = [
    ("id", "id", "The household id."),
    ("consumption", "consumption", "Consumption in kWh: one column, or several monthly ones."),
    ("profile", "profile", "A ready-made profile."),
    ("weight", "weight", "The survey weight."),
    ("time", "time", "The date."),
    ("income", "income", "Income; it also counts as a question."),
    ("spend", "spend", "Energy spend."),
    ("feature", "feature", "Use as questions, even if set aside by default."),
    ("sensitive", "sensitive", "Mark as sensitive, and keep out of every model."),
    ("ignore", "ignored", "Leave out."),
]
PATH = click.Path(path_type=Path)

seed_option = click.option("--seed", type=int, default=0, show_default=True, help="Seed for folds and random methods.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
dates_option = click.option(
    "--dates", type=click.Choice(["day-first", "month-first"]), help="How to read dates where no row shows it."
)
scheduler_option = click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster.")
climate_option = click.option(
    "--climate",
    metavar="NAME or EPW",
    default="Concepcion",
    show_default=True,
    help="Or Santiago, London, Chicago, Denver, or a weather file.",
)
support_option = click.option(
    "--support",
    metavar="COLUMN=ANSWERS",
    multiple=True,
    help="The answers that report hardship or a medical need, with ; between.  [default: read from the survey]",
)


def out_option(what: str) -> Callable[..., Any]:
    return click.option("--out", type=PATH, help=f"{what} to this CSV, .xlsx or .parquet file.")


def text_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = [
        click.option(
            "--decimal", type=click.Choice([".", ","]), help="The decimal mark, where the file does not show it."
        ),
        click.option("--encoding", help="The text encoding, if not UTF-8, UTF-16 or Windows-1252."),
        click.option("--sheet", help="FILE's sheet, or its table in a zip. For any other file, write NAME.xlsx#SHEET."),
    ]

    @wraps(command)
    def on_its_sheet(sheet: str | None, **options: Any) -> None:
        if sheet and (name := next((one for one in ("file", "dwellings") if options.get(one)), None)):
            options[name] = Path(f"{options[name]}#{sheet}") if options[name].is_file() else options[name]
        command(**options)

    return decorated(on_its_sheet, decorators)


def survey_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = [
        click.argument("file", type=PATH),
        *(click.option(f"--{option}", metavar="COLUMNS", multiple=True, help=text) for option, _, text in _ROLES),
        click.option("--kind", metavar="COLUMN=KIND", multiple=True, help="number, ordered, category, date or text."),
        click.option("--order", metavar="COLUMN=A,B", multiple=True, help="A column's answers from low to high."),
        click.option("--codes", metavar="COLUMN=A,B", multiple=True, help="A column's not-applicable codes, or none."),
        text_options,
        dates_option,
        click.option("--codebook", type=PATH, help="Labels for the columns and their answers."),
        click.option("--readings", type=PATH, help="Take consumption from these readings or bills, joined by id."),
        click.option("--replicates", type=PATH, help="Replicate weights, joined by id."),
        click.option(
            "--replicate-method", metavar="METHOD", help="brr or jackknife.  [default: read from the weights]"
        ),
        click.option("--fay", type=float, help="Fay's coefficient for BRR.  [default: read from the weights]"),
        seed_option,
        json_option,
    ]
    return decorated(command, decorators)


def profile_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = [
        click.option(
            "--profiles", metavar="METHOD", help="kmeans, hierarchical, som, equal, or tertiles.  [default: kmeans]"
        ),
        click.option("--classes", type=int, help="Number of profiles, 2 to 6.  [default: 3]"),
    ]
    return decorated(command, decorators)


def outcome_options(command: Callable[..., None]) -> Callable[..., None]:
    text = "Explain this column, such as hardship, in place of the profiles."
    return profile_options(click.option("--outcome", metavar="COLUMN", help=text)(command))


def circumstance_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = [
        click.option("--price", type=float, help="The price of a kWh.  [default: from a bill column]"),
        support_option,
        click.option(
            "--low-income", metavar="ANSWERS", help='Such as "up to 20000".  [default: about the lowest third]'
        ),
    ]
    return decorated(command, decorators)


def set_circumstances(session: Session, price: float | None, support: Iterable[str], low_income: str | None) -> None:
    from engine import Circumstances

    answers = by_name(support, "--support", "arrears=Yes", session.survey.columns)
    session.set_circumstances(Circumstances(price, tuple(answers.items()), low_income))


def open_session(file: Source, seed: int, **options: Any) -> Session:
    from engine.session import Session

    session = Session(seed)
    written = {name: options[name] for name in ("decimal", "encoding", "dates", "codebook")}
    columns = session.load(file, require_usable=False, **written).columns
    roles = {name: role for option, role, _ in _ROLES for name in column_names(options[option], columns)}
    kinds = by_name(options["kind"], "--kind", "rooms=category", columns)
    orders = by_name(options["order"], "--order", "cluster=2,0,1", columns)
    codes = by_name(options["codes"], "--codes", "rooms=77,88", columns)
    if roles or kinds or orders or codes:
        session.edit(
            roles=roles,
            kinds=kinds,
            orders={name: answers.split(",") for name, answers in orders.items()},
            codes={name: filter(None, numbers.split(",")) for name, numbers in codes.items()},
        )
    if options["readings"]:
        session.load_readings(options["readings"])
        session.use_readings()
    replication = options["replicate_method"], options["fay"]
    if options["replicates"]:
        session.load_replicates(options["replicates"], *replication)
    elif replication != (None, None):
        session.set_replication(*replication)
    return session


def open_with_outcome(
    profiles: str | None,
    classes: int | None,
    outcome: str | None = None,
    lock: Iterable[str] = (),
    bar: Iterable[str] = (),
    **options: Any,
) -> Session:
    from engine import ProfileSettings, SelectionSettings
    from engine.intake.column import Role

    session = open_session(**options)
    if profiles or classes is not None:
        if outcome or session.survey.having(Role.PROFILE):
            raise InputError(
                "unknown-setting", "--profiles and --classes need consumption, not a ready-made profile or outcome."
            )
        session.profile_settings = ProfileSettings.named(profiles, classes)
    columns = session.survey.columns
    session.selection_settings = SelectionSettings(outcome, column_names(lock, columns), column_names(bar, columns))
    return session


def check_not_read(*output_paths: Path | None) -> None:
    """Refuse, before any work, an output that is not writable or that names an input or another output.

    If an output is standard output, the command's text goes to standard error instead.
    """
    from engine.export.files import is_standard_output, validate_outputs
    from engine.intake.files.containers import path_of

    parameters = click.get_current_context().params
    input_paths = [
        path_of(value)[0]
        for name, values in parameters.items()
        for value in (values if isinstance(values, tuple) else (values,))
        if not name.endswith("out") and (isinstance(value, Path) or name == "climate")
    ]
    paths = [path for path in output_paths if path]
    validate_outputs(paths, input_paths)
    if stdout_path := next(filter(is_standard_output, paths), None):
        if parameters.get("as_json"):
            raise InputError("cannot-write", f"--json and {stdout_path} both write to standard output; choose one.")
        output.redirect_text_to_stderr()


def column_names(values: Iterable[str], columns: Iterable[str]) -> tuple[str, ...]:
    """A comma separates names, unless the whole value is one column's name."""
    whole = {name.casefold() for name in columns}
    return tuple(
        name for value in values for name in ([value] if value.casefold() in whole else value.split(",")) if name
    )


def by_name(values: Iterable[str], option: str, example: str, columns: Iterable[str] = ()) -> dict[str, str]:
    """A name ends at the first equals sign, unless it is a column with one of its own."""
    known, pairs = {name.casefold() for name in columns}, {}
    for value in values:
        signs = [at for at, char in enumerate(value) if char == "="]
        if not signs:
            raise InputError("unknown-setting", f"{option} takes a name and a value, as in {option} {example}.")
        end = next((at for at in reversed(signs) if value[:at].casefold() in known), signs[0])
        pairs[value[:end]] = value[end + 1 :]
    return pairs


def decorated(command: Callable[..., None], decorators: Sequence[Any]) -> Callable[..., None]:
    for decorator in reversed(decorators):
        command = decorator(command)
    return command
