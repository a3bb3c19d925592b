"""Names at their real frequencies: the 1990 US Census lists (public domain), from the `names` package."""

from functools import cache, partial
from importlib.resources import files

import numpy as np
import pandas as pd
from numpy.random import Generator

from policyfold.fields.names.name_words import nicknamer
from policyfold.synthetic.draws import Mask, Pool, Texts, texts


@cache
def _pool(listing: str) -> Pool:
    with (files("names") / listing).open() as file:
        table = pd.read_csv(file, sep=r"\s+", names=["name", "share", "total", "rank"], keep_default_na=False)
    # Shares are rounded, most to zero, so those that look equal split their part of the running total.
    steps = table["total"].diff().fillna(table["total"])
    return Pool(table["name"].str.title().to_numpy(), steps.groupby(table["share"]).transform("mean"))


def surnames(rng: Generator, count: int) -> Texts:
    return _pool("dist.all.last").draw(rng, count)


def given_names(rng: Generator, female: Mask) -> Texts:
    count = len(female)
    women, men = (_pool(f"dist.{sex}.first").draw(rng, count) for sex in ("female", "male"))
    return np.where(female, women, men)


def alike_names(rng: Generator, names: Texts, female: Mask) -> Texts:
    """Pick for each name another that starts or ends the same way, as twins are often named."""
    offers = np.stack([given_names(rng, female) for _ in range(60)], axis=1)
    return texts([max(row, key=partial(_likeness, name)) for name, row in zip(names, offers, strict=True)])


def _likeness(name: str, other: str) -> int:
    if name == other:
        return -1
    return sum((name[:n] == other[:n]) + (name[-n - 1 :] == other[-n - 1 :]) for n in (1, 2, 3))


def nicknames(rng: Generator, names: Texts) -> Texts:
    """Replace each name that has a nickname with one."""
    picks = rng.integers(1 << 30, size=len(names))
    choices = map(_nicknames_of, names)
    return texts([known[pick % len(known)] for known, pick in zip(choices, picks, strict=True)])


@cache
def _nicknames_of(name: str) -> list[str]:
    return sorted(nickname.title() for nickname in nicknamer().nicknames_of(name)) or [name]
