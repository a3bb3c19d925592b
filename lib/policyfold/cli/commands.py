"""The commands. Whatever is slow to import is imported by the command that needs it."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import policyfold
from policyfold.cli.terminal import printable, progress, show_error, show_groups
from policyfold.config.errors import PolicyfoldError
from policyfold.config.masking import mask_ssns

OUT_HELP = "A folder or URI, or table:catalog.schema."
INPUT_HELP = "A CSV, Parquet or JSON Lines file or folder, a Delta path, or table:NAME."
Source = Annotated[str, typer.Argument(metavar="INPUT", help=INPUT_HELP)]
Sources = Annotated[list[str], typer.Argument(metavar="[NAME=]INPUT...", help=INPUT_HELP)]
Out = Annotated[str, typer.Argument(metavar="OUT", help=OUT_HELP)]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
ConfigFile = Annotated[str | None, typer.Option(metavar="FILE", help="A TOML configuration.")]


app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"policyfold {version('policyfold')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the clients in a very large policy store."""


@app.command()
def demo(
    output: Annotated[str | None, typer.Option(metavar="OUT", help="Keep the tables here.")] = None,
) -> None:
    """Group a small built-in store and show the result."""
    with progress() as on_stage:
        result = policyfold.demo(output, on_stage=on_stage)
    show_groups(result.records)
    print(result.run)


@app.command()
def run(
    sources: Sources,
    output: Annotated[str, typer.Option(metavar="OUT", help=OUT_HELP)],
    config: ConfigFile = None,
    full: Annotated[bool, typer.Option("--full", help="Group every record again.")] = False,
    relearn: Annotated[bool, typer.Option("--relearn", help="Learn a new model, then do as --full.")] = False,
    changes: Annotated[bool, typer.Option("--changes", help="INPUT holds upserts and deletions.")] = False,
    allow_shrink: Annotated[
        bool, typer.Option("--allow-shrink", help="Accept an input that has lost many records or values.")
    ] = False,
    drop_source: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Delete the records of this source.")
    ] = None,
) -> None:
    """Group records by client; on the same OUT, update the groups."""
    with progress() as on_stage:
        options = {"full": full, "relearn": relearn, "changes": changes, "allow_shrink": allow_shrink}
        result = policyfold.run(
            sources, output, config, drop_source=drop_source or (), on_stage=on_stage, **options
        )
    print(printable(str(result)))


@app.command()
def evaluate(
    output: Out,
    truth: Annotated[str, typer.Option(metavar="FILE", help="Two columns: record id and true client.")],
    as_json: AsJson = False,
) -> None:
    """Measure the groups against the true clients."""
    result = policyfold.evaluate(output, truth)
    print(result.to_json() if as_json else result)


@app.command()
def explain(
    output: Out,
    record_id: Annotated[str, typer.Argument(metavar="RECORD_ID")],
    other_record_id: Annotated[str | None, typer.Argument(metavar="[OTHER_RECORD_ID]")] = None,
    as_json: AsJson = False,
) -> None:
    """Say why a record is in its group, or two are together or apart."""
    result = policyfold.explain(output, record_id, other_record_id)
    print(result.to_json() if as_json else result)


@app.command()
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


@app.command()
def report(output: Out, to: Annotated[str, typer.Option(metavar="FILE.html", help="A local file.")]) -> None:
    """Write one page about the last run, which works offline."""
    print(policyfold.report(output, to))


@app.command()
def override(
    output: Out,
    decision: Annotated[str, typer.Argument(metavar="same|different|clear")],
    record_id: Annotated[str, typer.Argument(metavar="ID")],
    other_record_id: Annotated[str, typer.Argument(metavar="ID")],
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Kept beside the decision.")] = None,
) -> None:
    """Decide whether two records are one client."""
    policyfold.override(output, decision, record_id, other_record_id, reason)
    print(f"{'Cleared' if decision == 'clear' else 'Recorded'}. The next run applies it.")


@app.command()
def init(sources: Sources, config: ConfigFile = None) -> None:
    """Print the configuration that run would infer, commented."""
    print(policyfold.init(sources, config), end="")


@app.command()
def generate(
    rows: Annotated[int, typer.Option(metavar="N", help="How many records.")],
    output: Annotated[str, typer.Option(metavar="DIR", help="A local folder.")],
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same store.")] = 0,
    book: Annotated[bool, typer.Option("--book", help="Write three systems' extracts, as CSV.")] = False,
    no_ssn: Annotated[bool, typer.Option("--no-ssn", help="Leave the SSN out of a plain store.")] = False,
) -> None:
    """Write a synthetic store and its truth file."""
    from policyfold.synthetic.store import GeneratedStore

    if book and no_ssn:
        raise policyfold.RefusedError("--no-ssn is for a plain store, and cannot be combined with --book.")
    store = (
        policyfold.generate_book(rows, seed, output)
        if book
        else policyfold.generate(rows, seed, output, ssn=not no_ssn)
    )
    files = [store.policies] if isinstance(store, GeneratedStore) else store.sources.values()
    print(printable(f"{store.rows:,} records of {store.clients:,} clients: {', '.join(map(str, files))}"))
    print(printable(f"The true client of each record: {store.truth}"))


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Exit with 0 when done, 2 when refused with nothing changed, and 1 for anything else."""
    # A scheduler's stop signal unwinds like Ctrl-C, so that scratch is removed.
    before = signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    try:
        app(arguments, prog_name="policyfold")
    except Exception as error:
        if os.environ.get("POLICYFOLD_TRACE"):
            import traceback

            print(printable(mask_ssns(traceback.format_exc())), file=sys.stderr)
        show_error(error)
        sys.exit(error.exit_status if isinstance(error, PolicyfoldError) else 1)
    finally:
        signal.signal(signal.SIGTERM, before)
