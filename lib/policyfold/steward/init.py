"""`init`: writes the configuration that a run would infer, as commented TOML."""

import json
import re
import textwrap
from collections.abc import Iterable

from policyfold.config.columns import Columns
from policyfold.config.settings import Config, FieldSettings, Settings, load_settings
from policyfold.fields.kinds import KINDS
from policyfold.sources.reader import Input, read_source
from policyfold.spark.session import spark_session

_READING = """\
# How a CSV file is read. The separator and the header's line are found unless they are given.
# encoding = "windows-1252"
# separator = ";"
# header_line = 3"""


def init(source: Input, config: Config = None) -> str:
    """Return the configuration that `run` would infer for an input, as commented TOML to edit.

    `source` is anything that `run` reads. `config` is for an input that cannot be read or inferred
    without one, and its settings are kept. Raises RefusedError if the input cannot be read or its columns
    are unclear.
    """
    settings = load_settings(config)
    with spark_session(is_brief=True) as spark:
        return render_template(read_source(spark, source, settings).columns, KINDS, settings)


def render_template(columns: Columns, kinds: Iterable[str] = (), settings: Settings | None = None) -> str:
    """Write TOML that gives these columns again, lists `kinds`, and keeps the other `settings`."""
    sections = [
        "# Edit this file, then pass it to `policyfold run` with --config.",
        _id_section(columns),
        _recency_section(columns),
        _READING,
        _other_settings(settings or Settings()),
        _fields_section(columns, kinds),
        _ignored_section(columns),
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _id_section(columns: Columns) -> str:
    if columns.id is None:
        return (
            "# No id column: row positions serve as ids, so records cannot be followed from night to night.\n"
            'id = ""'
        )
    return f"# The column that names each record, uniquely and for good.\nid = {_value(columns.id)}"


def _recency_section(columns: Columns) -> str:
    line = f"recency = {_value(columns.recency)}" if columns.recency else '# recency = "updated_at"'
    return f"# A column that says when a record was last changed: the newest value wins in `clients`.\n{line}"


def _other_settings(settings: Settings) -> str:
    values = settings.model_dump(exclude_defaults=True, exclude={"id", "recency", "fields"})
    return "\n".join(f"{name} = {_value(value)}" for name, value in values.items())


def _fields_section(columns: Columns, kinds: Iterable[str]) -> str:
    names = ", ".join(kinds)
    text = "The columns that describe the client, and what each holds."
    text += f" Kinds: {names}." if names else ""
    comment = textwrap.wrap(text, 100, initial_indent="# ", subsequent_indent="# ")
    width = max(len(_key(name)) for name in columns.fields)
    lines = [f"{_key(name):{width}} = {_field(field)}" for name, field in columns.fields.items()]
    return "\n".join([*comment, "[fields]", *lines])


def _ignored_section(columns: Columns) -> str:
    lines = [f'# {_key(name)} = {{ kind = "category" }}' for name in columns.ignored]
    advice = "# Ignored. If one describes the client, not the policy, remove its # and give it a kind."
    return "\n".join([advice, *lines]) if lines else ""


def _field(field: FieldSettings) -> str:
    pairs = (f"{name} = {_value(value)}" for name, value in field.model_dump(exclude_none=True).items())
    return f"{{ {', '.join(pairs)} }}"


def _key(name: str) -> str:
    return name if re.fullmatch("[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: object) -> str:
    """Write a value as JSON, which TOML reads alike, except that it forbids a bare DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
