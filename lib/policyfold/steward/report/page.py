"""Renders the report as one self-contained page."""

from dataclasses import dataclass, field
from html import escape
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from policyfold.blocking.candidate_pairs import MAX_KEY_BLOCK
from policyfold.config.errors import RefusedError
from policyfold.steward.display import visible
from policyfold.steward.report.charts import charts
from policyfold.steward.report.examples import doubtful_groups, largest_groups
from policyfold.steward.report.figures import Figures, gather
from policyfold.steward.snapshot import last_snapshot
from policyfold.tables.output import Address


@dataclass(frozen=True, repr=False)
class Report:
    html: str = field(compare=False)
    run_id: int
    path: Path | None

    def __repr__(self) -> str:
        return visible(f"The report of run {self.run_id}{f' is in {self.path}' if self.path else ''}.")

    def _repr_html_(self) -> str:
        # A frame keeps the page's styles out of the notebook.
        return (
            f'<iframe sandbox srcdoc="{escape(self.html)}" style="width:100%;height:900px;border:0"></iframe>'
        )


def report(output: Address, to: Address | None = None) -> Report:
    """Describe the last run under `output` in one HTML page, and return it. A notebook shows the result.

    The page is also saved as the local file `to`, if that is given. Raises RefusedError if there is no
    finished run, or the file cannot be written.
    """
    if "://" in str(to):
        raise RefusedError(f"The report is written to a local file, but the destination is {to}.")
    with last_snapshot(output) as snapshot:
        figures = gather(snapshot)
    html, path = render(figures), None if to is None else Path(to).expanduser()
    if path:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(html, encoding="utf-8")
        except OSError as error:
            raise RefusedError(f"Cannot write to {path}: {error.strerror}.") from None
    return Report(html, figures.run.run_id, path)


def render(figures: Figures) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(value),
    )
    environment.filters["number"] = "{:,}".format
    template = environment.from_string(
        files("policyfold.steward.report").joinpath("report.html").read_text("utf-8")
    )
    return template.render(
        **vars(figures),
        charts=charts(figures),
        largest_groups=largest_groups(figures),
        doubtful_groups=doubtful_groups(figures),
        max_block=MAX_KEY_BLOCK,
    )
