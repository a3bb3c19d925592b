"""The input columns that a run uses, and the format of a raw record."""

from pydantic import Field

from policyfold.config.masking import mask_value
from policyfold.config.settings import FieldSettings, Strict

# A record's values are packed into one string, because Spark's cost grows with columns more than bytes.
FIELD_SEPARATOR = "\x1f"


class Columns(Strict):
    """An input's columns, once the settings and header inference have been applied.

    A record's `raw` string holds its values as the input had them, in the order of `fields`, with "" for
    a null. When `recency` is set, one more value follows: text that sorts oldest first.
    """

    id: str | None
    recency: str | None = None
    fields: dict[str, FieldSettings]
    ignored: list[str] = Field(default_factory=list)

    def masked_values(self, raw: str) -> dict[str, str]:
        """Split a raw record into its values by column name, with SSNs masked."""
        values = zip(self.fields.items(), raw.split(FIELD_SEPARATOR), strict=False)
        return {name: mask_value(value, field.kind) for (name, field), value in values}
