"""The command line. Whatever is slow to import is imported by the command that needs it."""

import os
import signal
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

import policyfold
from policyfold.cli.arguments import OUT_HELP, ConfigFile, Out, Source
from policyfold.cli.steward_commands import COMMANDS
from policyfold.cli.terminal import printable, progress, show_error, show_groups
from policyfold.config.errors import PolicyfoldError, mask_ssns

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
    source: Source,
    output: Annotated[str, typer.Option(metavar="OUT", help=OUT_HELP)],
    config: ConfigFile = None,
    full: Annotated[bool, typer.Option("--full", help="Group every record again.")] = False,
    relearn: Annotated[bool, typer.Option("--relearn", help="Learn a new model, then do as --full.")] = False,
    changes: Annotated[bool, typer.Option("--changes", help="INPUT holds upserts and deletions.")] = False,
    allow_shrink: Annotated[
        bool, typer.Option("--allow-shrink", help="Accept an input that has lost many records or values.")
    ] = False,
) -> None:
    """Group records by client; on the same OUT, update the groups."""
    with progress() as on_stage:
        result = policyfold.run(
            source,
            output,
            config,
            full=full,
            relearn=relearn,
            changes=changes,
            allow_shrink=allow_shrink,
            on_stage=on_stage,
        )
    print(printable(str(result)))


for command in COMMANDS:
    app.command()(command)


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
def init(source: Source, config: ConfigFile = None) -> None:
    """Print the configuration that run would infer, commented."""
    print(policyfold.init(source, config), end="")


@app.command()
def generate(
    rows: Annotated[int, typer.Option(metavar="N", help="How many records.")],
    output: Annotated[str, typer.Option(metavar="DIR", help="A local folder.")],
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same store.")] = 0,
) -> None:
    """Write a synthetic store and its truth file."""
    store = policyfold.generate(rows, seed, output)
    print(printable(f"{store.rows:,} records of {store.clients:,} clients: {store.policies}"))
    print(printable(f"The true client of each record: {store.truth}"))


def main(arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 2 when refused with nothing changed, and 1 for anything else."""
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
