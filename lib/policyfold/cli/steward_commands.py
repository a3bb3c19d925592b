"""The steward's commands. `--help` imports this, so it imports nothing that is slow."""

from typing import Annotated

import typer

import policyfold
from policyfold.cli.arguments import Out, Source

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def evaluate(
    output: Out,
    truth: Annotated[str, typer.Option(metavar="FILE", help="Two columns: record id and true client.")],
    as_json: AsJson = False,
) -> None:
    """Measure the groups against the true clients."""
    result = policyfold.evaluate(output, truth)
    print(result.to_json() if as_json else result)


def explain(
    output: Out,
    record_id: Annotated[str, typer.Argument(metavar="RECORD_ID")],
    other_record_id: Annotated[str | None, typer.Argument(metavar="[OTHER_RECORD_ID]")] = None,
    as_json: AsJson = False,
) -> None:
    """Say why a record is in its group, or two are together or apart."""
    result = policyfold.explain(output, record_id, other_record_id)
    print(result.to_json() if as_json else result)


def match(
    source: Source,
    against: Annotated[str, typer.Option(metavar="OUT", help="The tables of a finished run.")],
    output: Annotated[
        str | None,
        typer.Option(metavar="DEST", help="FILE.csv, FOLDER.parquet, a Delta path, or table:NAME."),
    ] = None,
    config: Annotated[
        str | None, typer.Option(metavar="FILE", help="How to read INPUT, if not like the last run's.")
    ] = None,
) -> None:
    """Find the client of each new record, changing nothing in OUT."""
    print(policyfold.match(source, against, output, config))


def report(output: Out, to: Annotated[str, typer.Option(metavar="FILE.html", help="A local file.")]) -> None:
    """Write one page about the last run, which works offline."""
    print(policyfold.report(output, to))


COMMANDS = (evaluate, explain, match, report)
