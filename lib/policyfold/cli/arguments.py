"""Arguments that several commands take."""

from typing import Annotated

import typer

OUT_HELP = "A folder or URI, or table:catalog.schema."
Source = Annotated[
    str,
    typer.Argument(
        metavar="INPUT", help="A CSV, Parquet or JSON Lines file or folder, a Delta path, or table:NAME."
    ),
]
Out = Annotated[str, typer.Argument(metavar="OUT", help=OUT_HELP)]
ConfigFile = Annotated[str | None, typer.Option(metavar="FILE", help="A TOML configuration.")]
