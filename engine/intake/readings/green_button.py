"""Green Button XML (the Energy Services Provider Interface): interval readings, with their units and multipliers."""

from dataclasses import dataclass
from io import BytesIO
from xml.etree.ElementTree import Element, ParseError

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from engine.intake.readings.layouts import ONLY_HOME
from engine.intake.readings.records import KWH_PER_GAS_UNIT, Records
from engine.intake.times import DAY_SECONDS
from engine.problems import Finding, InputError, counted

_UNITS = {72: "Wh", 169: "therms", 119: "ft3", 42: "m3"}
_GAS, _WATER, _EXPORTED = 7, 9, 19
# Costs are in hundred-thousandths of the currency.
_COST_SCALE = 1e-5
_CURRENCIES = {840: "$", 124: "$", 978: "€", 826: "£"}


@dataclass(frozen=True)
class _Block:
    """`link` is the entry's own address, under its meter's. `kind` is the last reading type before it in the file."""

    link: str
    kind: int
    midnight: int | None
    readings: list[tuple[float, float, float, float]]


def is_xml(data: bytes) -> bool:
    return data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"<?xml", b"<feed", b"<ns", b"<atom"))


def read_green_button(data: bytes) -> Records:
    kinds: list[tuple[str, Element]] = []
    blocks, meters, zone = list[_Block](), dict[str, list[str]](), None
    try:
        for _, entry in iterparse(BytesIO(data), forbid_dtd=True):
            if entry.tag.rpartition("}")[2] != "entry":
                continue
            links = [(one.get("rel"), one.get("href", "")) for one in entry.iterfind("{*}link")]
            own = next((address for relation, address in links if relation in ("self", "up")), "")
            kinds += [(own, one) for one in entry.iterfind(".//{*}ReadingType")]
            blocks += [_block(own, len(kinds) - 1, one) for one in entry.iterfind(".//{*}IntervalBlock")]
            if entry.find(".//{*}MeterReading") is not None:
                meters[next((address for relation, address in links if relation == "self"), own)] = [
                    one for _, one in links
                ]
            if (offset := entry.findtext(".//{*}tzOffset")) is not None:
                zone = int(offset)
            entry.clear()
        return _records(blocks, kinds, meters, zone)
    except (ParseError, DefusedXmlException, ValueError, OverflowError) as error:
        raise InputError("bad-xml", f"The XML cannot be read as Green Button data: {error}.") from None


def _number(element: Element, path: str, otherwise: float = np.nan) -> float:
    return float(element.findtext("/".join(f"{{*}}{name}" for name in path.split("/"))) or otherwise)


def _block(link: str, kind: int, block: Element) -> _Block:
    paths = ("timePeriod/start", "timePeriod/duration", "value", "cost")
    readings = [(*(_number(one, path) for path in paths),) for one in block.iterfind("{*}IntervalReading")]
    # A block of one whole day starts at local midnight, which gives the offset with any daylight saving.
    is_a_day = abs(_number(block, "interval/duration") - DAY_SECONDS) <= 3600
    return _Block(link, kind, int(_number(block, "interval/start")) if is_a_day else None, readings)  # type: ignore[arg-type]


def _records(
    blocks: list[_Block], kinds: list[tuple[str, Element]], meters: dict[str, list[str]], zone: int | None
) -> Records:
    if not kinds or not any(block.readings for block in blocks):
        raise InputError("bad-xml", "The XML has no Green Button interval readings with a reading type.")
    parts, ids, skipped, currency = [], list[str](), 0, ""
    for block in filter(lambda one: one.readings, blocks):
        related = next((links for meter, links in meters.items() if meter and block.link.startswith(f"{meter}/")), [])
        kind = next((one for address, one in kinds if address and address in related), kinds[max(block.kind, 0)][1])
        unit, commodity = _UNITS.get(int(_number(kind, "uom", 72))), _number(kind, "commodity")
        if unit is None or commodity == _WATER or _number(kind, "flowDirection") == _EXPORTED:
            skipped += len(block.readings)
            continue
        home = block.link.partition("UsagePoint/")[2].partition("/")[0] or ONLY_HOME
        ids += [home] * (home not in ids)
        offset = zone or 0
        if block.midnight is not None and (zone is None or (-block.midnight - zone) % DAY_SECONDS <= 3600):
            offset += (-block.midnight - offset + 10 * 3600) % DAY_SECONDS - 10 * 3600
        table = np.array(block.readings) * [1, 1, 10 ** _number(kind, "powerOfTenMultiplier", 0), _COST_SCALE]
        about = [
            ids.index(home),
            list(_UNITS.values()).index(unit),
            commodity == _GAS or unit in KWH_PER_GAS_UNIT,
            offset,
        ]
        parts.append(np.column_stack([table, np.tile(about, (len(table), 1))]))
        currency = _CURRENCIES.get(int(_number(kind, "currency", 0)), currency)
    if not parts:
        raise InputError(
            "bad-xml", "The XML has no readings of energy delivered: its unit or its direction is another."
        )
    start, duration, amount, cost, *whole = np.vstack(parts).T
    if not np.all((start > 0) & (start < 2**32) & (duration > 0) & (duration < 2**26)):
        raise InputError("bad-xml", "An interval reading has no start or duration, or an impossible one.")
    homes, units, fuels, offsets = np.array(whole, int)
    time = (start + offsets).astype(int).astype("datetime64[s]")
    findings = [
        Finding("other-readings", f"Left out {counted(skipped, 'reading')} of export, demand or water.")
    ] * bool(skipped)
    if zone is None and all(block.midnight is None for block in blocks):
        findings.append(Finding("utc-days", "The file gives no time zone, so days run from midnight UTC."))
    stop = time + duration.astype("timedelta64[s]")
    costs = None if np.isnan(cost).all() else cost
    return Records(
        ids,
        "The use",
        homes,
        time,
        amount,
        units,
        list(_UNITS.values()),
        fuels,
        offsets,
        stop,
        None,
        costs,
        currency,
        "start",
        True,
        tuple(findings),
    )
