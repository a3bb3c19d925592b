"""The one schema of raw values to which every source is mapped. After reading, only this is known."""

from collections.abc import Mapping
from typing import Self

import pyarrow as pa

from policyfold.config.columns import Columns
from policyfold.config.errors import RefusedError
from policyfold.config.masking import mask_value
from policyfold.config.settings import FieldSettings, Strict

# Raise this in a release that changes header inference, cleaning or the model. The next run then infers,
# cleans and learns again, so that stored values are never compared with values of another version.
METHOD_VERSION = 2
# The raw values that describe the row and not the party.
ROW_VALUES = ("policy", "role", "recency")


class RawField(FieldSettings):
    label: str  # what users call it: its header if the store has one source, and otherwise its name


class SourceRules(Strict):
    """What the later steps need to know about a source."""

    priority: int | None = None
    birth_date_day_first: bool = False
    recency_day_first: bool = False
    shares_policies: bool = False


class Schema(Strict):
    """A store's raw values, by name, such as `surname`, `phone_2` or `passport`.

    A record's `raw` column is a struct of these and ROW_VALUES. Each is text as the source had it, or ""
    if the source had none.
    """

    fields: dict[str, RawField]
    sources: dict[str, SourceRules]
    version: int = METHOD_VERSION

    @classmethod
    def of(cls, sources: Mapping[str, Columns]) -> Self:
        """Unite the sources' columns. Raises RefusedError if only some sources have weights."""
        fields: dict[str, RawField] = {}
        for _, columns in sorted(sources.items()):
            for header, name in columns.names.items():
                label = header if len(sources) == 1 else name
                fields.setdefault(name, RawField(label=label, **columns.fields[header].model_dump()))
        if len({field.weight is None for one in sources.values() for field in one.fields.values()}) > 1:
            raise RefusedError("Bad configuration: give the fields of every source weights, or of none.")
        rules = {
            name: SourceRules(
                priority=columns.settings.priority,
                birth_date_day_first=bool(columns.birth_date_day_first),
                recency_day_first=bool(columns.recency_day_first),
                shares_policies=columns.shares_policies,
            )
            for name, columns in sources.items()
        }
        return cls(fields=fields, sources=rules)

    @property
    def raw_names(self) -> list[str]:
        return [*self.fields, *ROW_VALUES]

    @property
    def raw_type(self) -> pa.DataType:
        """The Arrow type of `raw`."""
        return pa.struct([(name, pa.string()) for name in self.raw_names])

    @property
    def sharing_sources(self) -> list[str]:
        """The sources in which several rows may belong to one policy."""
        return [name for name, rules in self.sources.items() if rules.shares_policies]

    @property
    def labels(self) -> list[str]:
        return [field.label for field in self.fields.values()]

    def masked(self, raw: Mapping[str, str]) -> dict[str, str]:
        """Return one record's fields by name, with SSNs masked."""
        return {name: mask_value(raw[name], field.kind) for name, field in self.fields.items()}

    def shown(self, raw: Mapping[str, str]) -> dict[str, str]:
        """Do as `masked`, but by label."""
        return dict(zip(self.labels, self.masked(raw).values(), strict=True))
