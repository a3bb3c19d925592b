"""Shows a command's result: as plain text in a terminal, as HTML in a notebook, and as JSON."""

import io
import json
import shutil
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from policyfold.config.masking import mask_ssns

_WIDTH_OF_A_PIPE = 200


@dataclass(frozen=True)
class Section:
    """Some lines, and a table below them if there are rows."""

    lines: Sequence[str]
    header: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()


class Shown(ABC):
    """A result that shows itself. Subclasses are dataclasses with `repr=False`, and hold no whole SSN."""

    @abstractmethod
    def sections(self) -> list[Section]: ...

    def to_json(self) -> str:
        data = {name: value for name, value in vars(self).items() if not callable(value)}
        return json.dumps(data, default=vars, indent=2)

    def __repr__(self) -> str:
        return "\n\n".join(map(_as_text, self.sections()))

    def _repr_html_(self) -> str:
        return "".join(map(_as_html, self.sections()))


def visible(value: object) -> str:
    """Make a value safe to show: mask its SSNs and escape its control characters."""
    return "" if value is None else escaped(mask_ssns(str(value)))


def escaped(text: str) -> str:
    """Spell out the characters that could move a cursor or reverse the text around them."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def score_text(score: float | None) -> str:
    return "" if score is None else f"{score:.4f}"


def _as_text(section: Section) -> str:
    lines = [visible(line) for line in section.lines]
    if section.rows:
        columns = (Column(Text(visible(name)), overflow="fold") for name in section.header)
        table = Table(*columns, box=None, padding=(0, 0, 0, 2))
        for row in section.rows:
            table.add_row(*(Text(visible(cell)) for cell in row))
        page, width = io.StringIO(), shutil.get_terminal_size((_WIDTH_OF_A_PIPE, 0)).columns
        Console(file=page, width=width, color_system=None, force_jupyter=False).print(table)
        lines += [line.rstrip() for line in page.getvalue().splitlines()]
    return "\n".join(lines)


def _as_html(section: Section) -> str:
    def cells(tag: str, row: Sequence[object]) -> str:
        return "".join(f'<{tag} style="text-align:left">{escape(visible(cell))}</{tag}>' for cell in row)

    text = "<br>".join(escape(visible(line)) for line in section.lines)
    rows = "".join(f"<tr>{cells('td', row)}</tr>" for row in section.rows)
    return f"<p>{text}</p>" + (f"<table><tr>{cells('th', section.header)}</tr>{rows}</table>" if rows else "")
