"""Which of an input's columns are used, and how one record's values travel together."""

from pydantic import Field

from policyfold.config.settings import FieldSettings, Strict

# A record travels as one string, because Spark's cost is per cell far more than per byte.
FIELD_SEPARATOR = "\x1f"


class Columns(Strict):
    """An input's columns once the settings and inference have been applied.

    A record's `typed` string holds its values as the user typed them, in the order of `fields`, with
    "" for a null. When `recency` is set, one more value follows: text that sorts oldest first.
    """

    id: str | None
    recency: str | None = None
    fields: dict[str, FieldSettings]
    ignored: list[str] = Field(default_factory=list)
