"""The trained parameters of the Fellegi-Sunter model, in the shape in which `state_model` stores them."""

from pydantic import BaseModel, ConfigDict

# A tiny store cannot show that Mary Johnson is a common name, so its prior is that of a store this large.
SMALLEST_STORE = 5_000
# Within an evidence group, a field's weights depend on how the finer fields compared: another city is a
# surprise after an equal street. A field outside such a group is always in the first context.
CONTEXTS = ("alone", "after a finer part differed", "after a finer part agreed")
ALONE, FINER_DIFFERED, FINER_AGREED = range(3)

# The keys that table format 1 uses in the model's JSON.
_JSON_KEYS = {
    **{"m": "same", "u": "strangers", "match_weight": "bits", "repeat_weights": "attested"},
    **{"frequencies": "shares", "rare_frequency": "rare_share", "shared": "shares", "relatives": "rivals"},
    **{"fields": "slots", "parameters": "weights", "skewed_blocks": "crowded_blocks"},
}


class Stored(BaseModel):
    """A part of the stored model."""

    model_config = ConfigDict(alias_generator=lambda name: _JSON_KEYS.get(name, name), populate_by_name=True)


class LevelParameters(Stored):
    m: float
    u: float
    match_weight: float  # log2(m / u), capped in training


class FieldParameters(Stored):
    contexts: dict[str, dict[str, LevelParameters]]  # by context, then by level
    # Added to a level's match weight when each of the two values is held by several records.
    repeat_weights: dict[str, float] = {}
    rare_frequency: float  # the term frequency of any value that is not listed
    frequencies: dict[str, float] = {}  # the share of clients who hold each common value
    # By the name of a finer field: the share of this one's weight that is left when that one agrees.
    implied_by: dict[str, float] = {}


class Relative(Stored):
    odds: float  # the prior odds that two random records belong to such relatives
    shared: dict[str, float]  # by evidence group: how often such a relative has the client's own value


class TextNoise(Stored):
    """The errors that a lone text column has, besides typos in its words."""

    shuffles: bool = False  # characters are swapped with others far away
    number_typos: bool = False


class Parameters(Stored):
    odds: float  # the prior odds that two random records belong to one client
    usual_size: float = 1.0  # the records of the client that a random record belongs to
    relatives: dict[str, Relative]
    fields: dict[str, FieldParameters]
    # By the hash of a given name and a surname: log2 of how much commoner they are together than by chance.
    common_full_names: dict[int, float] = {}
