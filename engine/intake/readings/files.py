"""Read a file of readings, whichever its format."""

from engine.intake.files.containers import open_file
from engine.intake.files.limits import MOST_XML_BYTES
from engine.intake.labels import in_words
from engine.intake.readings.layouts import find_records
from engine.intake.readings.readings import Readings
from engine.intake.readings.records import ReadingOptions
from engine.intake.readings.spans import settle
from engine.intake.table import Source, Table, read_table


def read_readings(source: Source, name: str, options: ReadingOptions) -> Readings:
    if not isinstance(source, Table):
        from engine.intake.readings.green_button import is_xml, read_green_button

        if is_xml((file := open_file(source)).start):
            return settle(name, read_green_button(file.content(MOST_XML_BYTES)), options)
        source = read_table(file, options.encoding)
    return settle(name, find_records(in_words(source), options), options)
