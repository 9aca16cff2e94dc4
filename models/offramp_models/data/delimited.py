"""CSV and TSV as people save them: any usual separator, a title on top, quoted or not."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from offramp_models.errors import OfframpError

_DELIMITERS = "\t,;|"
_LINES_SEARCHED = 20

_Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    names: list[str]
    unmistakable: bool
    """Several names, set as no sentence is: not a title, and not a post like "comment, please"."""


def column_name(written: str) -> str:
    return re.sub(r"[\s_-]+", "_", written.strip().casefold())


def find_header(lines: list[str], text_columns: Collection[str]) -> Header | None:
    csv.field_size_limit(2**31 - 1)
    found = []
    for number, line in enumerate(lines[:_LINES_SEARCHED], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [column_name(cell) for cell in cells]
            if not set(names).isdisjoint(text_columns):
                unmistakable = sum(map(bool, names)) > 1 and f"{delimiter} " not in line
                found.append(Header(number, delimiter, names, unmistakable))
    return max(found, key=lambda header: header.unmistakable, default=None)


def delimited_rows(
    lines: list[str], header: Header, name: str
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and cells."""
    width, named = len(header.names), list(filter(None, header.names))
    if len(set(named)) < len(named):
        raise OfframpError(f"{name}, line {header.line}: two columns have one name. Rename one")
    for number, cells in _records(lines[header.line :], header, name):
        if any(cell.strip() for cell in cells[width:]):
            raise OfframpError(
                f"{name}, line {number}: {len(cells)} cells under a header of {width}. "
                f"Put quotes around a post that contains {header.delimiter!r}"
            )
        row = dict(zip(header.names, cells, strict=False))
        # Files that were joined repeat their header.
        if width == 1 or not all(column == column_name(cell) for column, cell in row.items()):
            yield number, row


def _records(lines: list[str], header: Header, name: str) -> list[_Record]:
    """Spreadsheets quote their TSV. Research data does not, and its posts have stray quotes."""
    if header.delimiter == "\t":
        unquoted = _parse(lines, header, name, quoted=False)
        if all(len(cells) == len(header.names) for _, cells in unquoted):
            try:
                quoted = _parse(lines, header, name, quoted=True)
            except OfframpError:
                return unquoted
            return quoted if len(quoted) == len(unquoted) or len(header.names) == 1 else unquoted
    return _parse(lines, header, name, quoted=True)


def _parse(lines: list[str], header: Header, name: str, *, quoted: bool) -> list[_Record]:
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    reader = csv.reader(
        lines, delimiter=header.delimiter, quoting=quoting, skipinitialspace=quoted, strict=True
    )
    records, start = [], header.line + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                records.append((start, cells))
            start = header.line + reader.line_num + 1
    except csv.Error:
        raise OfframpError(
            f'{name}, line {start}: a quote is left open. Inside a quoted cell, write " as ""'
        ) from None
    return records
