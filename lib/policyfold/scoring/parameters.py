"""What the learned scorer has learned, in the shape in which it is stored."""

from pydantic import BaseModel

# A tiny store cannot show that Mary Johnson is a common name, so its odds are those of a store this large.
SMALLEST_STORE = 5_000
RELATIVES = ("housemate", "twin", "namesake")
# What the finer parts of an address showed. Every other facet is always in the first context.
CONTEXTS = ("alone", "after a finer part differed", "after a finer part agreed")
ALONE, FINER_DIFFERED, FINER_AGREED = range(3)


class LevelParameters(BaseModel):
    same: float  # how often one client's records show the grade
    strangers: float
    bits: float  # log2 of their ratio


class FieldParameters(BaseModel):
    contexts: dict[str, dict[str, LevelParameters]]
    # Bits added to a grade when several records stand behind each of the two values.
    attested: dict[str, float] = {}
    rare_share: float  # of clients who hold a value that is not listed below
    shares: dict[str, float] = {}


class Relative(BaseModel):
    odds: float  # that two records taken at random are such relatives
    shares: dict[str, float]  # for each piece of evidence, how often such a relative has the client's own


class Parameters(BaseModel):
    odds: float  # that two records taken at random are one client's
    rivals: dict[str, Relative]
    slots: dict[str, FieldParameters]
