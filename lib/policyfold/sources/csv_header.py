"""Finds a CSV file's header, and what separates its columns."""

import codecs
import csv
import io
import re
from dataclasses import dataclass

from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.fields.kinds import HEADERS
from policyfold.sources.headers import is_known, squeezed

SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 30
_SAMPLE_LINES = 20


@dataclass(frozen=True)
class CsvLayout:
    separator: str
    line_end: str
    header: tuple[str, ...]
    titles: tuple[tuple[str, ...], ...]


def wrong_encoding(encoding: str) -> str:
    """Return the end of a message about bytes that do not fit the encoding."""
    return (
        f"bytes that are not {encoding}. Name the file's encoding in a configuration: "
        'Windows exports are usually encoding = "windows-1252", and Excel\'s Unicode text is "utf-16".'
    )


def find_layout(path: str, head: bytes, settings: Settings) -> CsvLayout | None:
    """Return the layout that a file's first bytes show, or None if they are blank.

    Raises RefusedError if the encoding is wrong, or the header or separator is unclear.
    """
    lines = io.StringIO(_decoded(path, head, settings.encoding), newline="").readlines()
    if not any(map(squeezed, lines)):
        return None
    start = settings.header_line - 1 if settings.header_line else _header_index(lines, settings)
    if start >= len(lines) or not squeezed(lines[start]):
        raise RefusedError(f"`header_line` is {start + 1}, but {path} has no header on that line.")
    separator = settings.separator or _sniff([line for line in lines[start:] if line.strip()])
    header = _rows(lines[start:], separator)[0]
    titles = tuple(row for row in _rows(lines[:start], separator) if any(row))
    if settings.header_line is None and not all(_is_title(row, header) for row in titles):
        raise RefusedError(
            f"Line {start + 1} of {path} looks like the header, but the rows above it look like records.\n"
            f"If they can be skipped, set header_line = {start + 1}"
        )
    return CsvLayout(separator, "\r" if lines[start].endswith("\r") else "\n", header, titles)


def _decoded(path: str, head: bytes, encoding: str) -> str:
    try:
        # The incremental decoder allows for a head that ends in the middle of a character.
        text = codecs.getincrementaldecoder(encoding)().decode(head)
    except UnicodeError:
        raise RefusedError(f"{path} holds {wrong_encoding(encoding)}") from None
    # Both decode without complaint: UTF-16 as any narrower encoding, and UTF-8's mark as a code page.
    if "\0" in text[:100] or (head.startswith(codecs.BOM_UTF8) and encoding != "utf-8"):
        raise RefusedError(f"{path} holds {wrong_encoding(encoding)}")
    return text.removeprefix("\ufeff")


def _header_index(lines: list[str], settings: Settings) -> int:
    """Find the line that names the most known columns; the earliest, if several do."""
    named = {squeezed(name) for name in (settings.id, settings.recency, *settings.fields) if name}
    between_cells = f"[{re.escape(settings.separator or SEPARATORS)}]"
    first = next(index for index, line in enumerate(lines) if squeezed(line))

    def known_cells(index: int) -> int:
        cells = {squeezed(cell) for cell in re.split(between_cells, lines[index])}
        # A lone word that follows another line directly is more likely a value than a header.
        if len(cells) == 1 and index > first and lines[index - 1].strip():
            return 0
        return sum(cell in named or is_known(cell, HEADERS) for cell in cells)

    return max(range(first, min(len(lines), first + _MOST_TITLE_LINES)), key=known_cells)


def _sniff(lines: list[str]) -> str:
    present = "".join(separator for separator in SEPARATORS if separator in lines[0])
    if len(present) <= 1:
        return present or ","
    try:
        return csv.Sniffer().sniff("".join(lines[:_SAMPLE_LINES]), present).delimiter
    except csv.Error:
        raise RefusedError(
            f"Cannot tell which of {', '.join(map(repr, present))} separates the columns.\n"
            'Name it in a configuration, as in: separator = ";"'
        ) from None


def _rows(lines: list[str], separator: str) -> list[tuple[str, ...]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [tuple(cell.strip() for cell in row) for row in rows]


def _is_title(row: tuple[str, ...], header: tuple[str, ...]) -> bool:
    return sum(map(bool, row)) <= max(1, min(2, len(header) - 1), len(header) // 2)
