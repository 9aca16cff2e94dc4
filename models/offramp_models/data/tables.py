"""A CSV, TSV or JSON Lines file as rows of named cells."""

import gzip
import io
import itertools
import json
import re
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from offramp_models.data.delimited import column_name, delimited_rows, find_header
from offramp_models.data.paths import field_at
from offramp_models.errors import OfframpError

STANDARD_INPUT = Path("-")


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, object]


@dataclass(frozen=True)
class Table:
    name: str
    rows: list[Row]

    def column(self, names: Collection[str]) -> str | None:
        """The first of `names` that any row has."""
        return next((name for name in names if any(name in row.cells for row in self.rows)), None)

    def columns(self) -> str:
        return ", ".join(map(quoted, itertools.islice(self.rows[0].cells, 12)))

    def mistake(self, row: Row, message: str) -> OfframpError:
        return OfframpError(f"{self.name}, line {row.line}: {message}")


def quoted(cell: str) -> str:
    """The start of a cell, for a message."""
    return json.dumps(cell[:40], ensure_ascii=False)


def read_table(
    path: Path, text_columns: Collection[str], nested: Collection[str], *, plain_lines: bool = False
) -> Table:
    """Read a file, or standard input. Its header is the line that has one of `text_columns`.

    With `plain_lines`, a .txt file or standard input without a header has a post on each line.
    Each dotted path in `nested` becomes a column of JSON rows.
    """
    name = "standard input" if path == STANDARD_INPUT else str(path)
    content = _read_text(path, name)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    opens_as_json = re.match(
        r'\s*+\[?\s*+\{\s*+"' if suffix == ".txt" else r"\s*+\[?\s*+\{", content
    )
    if suffix in (".jsonl", ".ndjson", ".json") or opens_as_json:
        return Table(name, list(_json_rows(content, name, nested)))
    lines = list(io.StringIO(content, newline=""))
    header = find_header(lines, text_columns)
    headed = header and header.unmistakable and header.line == 1 < len(lines)
    plain = plain_lines and suffix not in (".csv", ".tsv") and not headed
    if plain or not content.strip():
        column = next(iter(text_columns))
        return Table(name, [Row(number, {column: line}) for number, line in _lines(content)])
    if header is None:
        raise OfframpError(
            f"{name} has no column named {' or '.join(itertools.islice(text_columns, 3))}. "
            "Name the column of posts with --text-column, or add a header line if there is none"
        )
    return Table(name, [Row(*row) for row in delimited_rows(lines, header, name)])


def _read_text(path: Path, name: str) -> str:
    try:
        raw = sys.stdin.buffer.read() if path == STANDARD_INPUT else path.read_bytes()
        return (gzip.decompress(raw) if path.suffix.lower() == ".gz" else raw).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise OfframpError(
            f"{name}, line {line}: not UTF-8 text. Save it as CSV, TSV or JSON Lines in UTF-8"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise OfframpError(
            f"cannot read {name}: {getattr(error, 'strerror', '') or error}"
        ) from None


def _lines(content: str) -> Iterator[tuple[int, str]]:
    # Not str.splitlines, which also breaks at characters that posts contain, such as U+2028.
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if line.strip():
            yield number, line.removesuffix("\n")


def _json_rows(content: str, name: str, nested: Collection[str]) -> Iterator[Row]:
    for number, line in _lines(content):
        try:
            cells = json.loads(line, strict=False)
        except (ValueError, RecursionError):
            cells = None
        if not isinstance(cells, dict):
            raise OfframpError(
                f"{name}, line {number}: not a JSON object. JSON Lines has one whole object a line"
            )
        cells |= {path: found for path in nested if (found := field_at(cells, path)) is not None}
        yield Row(number, {column_name(key): value for key, value in cells.items()})
