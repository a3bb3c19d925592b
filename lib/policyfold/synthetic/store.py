"""A synthetic policy store and its truth, of any size, in bounded memory."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.random import Generator

from policyfold.config.errors import RefusedError
from policyfold.synthetic import rates
from policyfold.synthetic.clerk import type_up
from policyfold.synthetic.draws import Numbers, Records, digits, require_at_least, seeded, to_table
from policyfold.synthetic.hard_cases import add_hard_values
from policyfold.synthetic.lives import true_records
from policyfold.synthetic.people import SsnRegistry
from policyfold.synthetic.region import ADDRESS, region

FIELDS = ("first_name", "middle_name", "last_name", "suffix", "ssn", "dob", *ADDRESS)
POLICIES = pa.schema([(name, pa.string()) for name in ("policy_id", *FIELDS)])
TRUTH = pa.schema([("policy_id", pa.string()), ("client", pa.string())])
MOST_ROWS = 250_000_000  # the shuffle keeps one file open for each pile
CHUNK_ROWS = 200_000
PILE_ROWS = 500_000
ROW_GROUP_ROWS = 100_000


@dataclass(frozen=True)
class GeneratedStore:
    policies: Path
    truth: Path
    rows: int
    clients: int


def generate(rows: int, seed: int, output: str | Path, *, ssn: bool = True) -> GeneratedStore:
    """Write a synthetic store, `policies.parquet`, and each record's true client, `truth.parquet`.

    Args:
        rows: How many records to write.
        seed: The same seed gives the same store.
        output: A local folder.
        ssn: Whether the store has the column `ssn`. Without it the records are otherwise the same.

    Returns:
        The two paths, and the counts of rows and clients.

    Raises:
        RefusedError: `rows` or `seed` is out of range, either file exists, or the folder cannot be written.
    """
    rng, names = checked_start(rows, seed, "store"), ["policies.parquet", "truth.parquet"]
    with new_files(output, names) as scratch:
        piles, clients = _scatter(rng, rows, scratch)
        schema = POLICIES if ssn else POLICIES.remove(POLICIES.get_field_index("ssn"))
        _write(_shuffled(rng, piles), schema, *(scratch / name for name in names))
    return GeneratedStore(Path(output, names[0]), Path(output, names[1]), rows, clients)


@contextmanager
def new_files(output: str | Path, names: list[str]) -> Iterator[Path]:
    """Yield a temporary folder, and then move the named files from it to `output`.

    Raises RefusedError if one of them exists, or the folder cannot be written.
    """
    folder = Path(output)
    if "://" in str(output):
        raise RefusedError(f"The generator writes to a local folder, but the output is {output}.")
    try:
        for path in (folder / name for name in names):
            if path.exists():
                raise RefusedError(f"{path} already exists. Remove it, or choose another output folder.")
        folder.mkdir(parents=True, exist_ok=True)
        scratch = TemporaryDirectory(dir=folder, prefix=".generating-")
    except OSError as error:
        raise RefusedError(f"Cannot write to {folder}: {error.strerror}.") from None
    with scratch as made:
        yield Path(made)
        for name in reversed(names):
            Path(made, name).rename(folder / name)


def generate_tables(rows: int, seed: int, *, ssn: bool = True) -> tuple[pa.Table, pa.Table]:
    """Return the policies and the truth that `generate` would write, as Arrow tables."""
    with TemporaryDirectory() as folder:
        store = generate(rows, seed, folder, ssn=ssn)
        return pq.read_table(store.policies), pq.read_table(store.truth)


def record_chunks(
    rng: Generator, rows: int, registry: SsnRegistry, first_client: int = 0
) -> Iterator[pa.Table]:
    """Yield tables of records with their `client`, household by household."""
    agents = agent_addresses(rng, rows)
    for start in range(0, rows, CHUNK_ROWS):
        records, client = true_records(rng, min(CHUNK_ROWS, rows - start), registry)
        type_up(rng, records, agents)
        add_hard_values(rng, records)
        yield to_table(records).append_column("client", labels("C", first_client + client))
        first_client += int(client[-1]) + 1


def agent_addresses(rng: Generator, rows: int) -> Records:
    """Draw the offices of the agents who would serve that many records."""
    return region().addresses(rng, region().places(rng, 1 + rows // rates.RECORDS_PER_AGENT))


def labels(letter: str, numbers: Numbers) -> pa.Array:
    """Write numbers as ids, such as P0000000042."""
    return pa.array(letter + digits(numbers, 10), pa.string())


def checked_start(rows: int, seed: int, purpose: str) -> Generator:
    """Return the random generator for a seed. Raises RefusedError if `rows` or `seed` is out of range."""
    require_at_least("rows", rows, 0)
    if rows > MOST_ROWS:
        raise RefusedError(f"`rows` must be at most {MOST_ROWS:,}, but it is {rows:,}.")
    return seeded(seed, purpose)


def _scatter(rng: Generator, rows: int, scratch: Path) -> tuple[list[Path], int]:
    """Send records to files at random. Shuffling each file then shuffles the whole store uniformly."""
    piles = [scratch / f"{number}.arrow" for number in range(-(-rows // PILE_ROWS))]
    schema, clients = POLICIES.remove(0).append(TRUTH.field("client")), 0
    with ExitStack() as stack:
        writers = [stack.enter_context(pa.ipc.new_stream(str(pile), schema)) for pile in piles]
        for chunk in record_chunks(rng, rows, SsnRegistry()):
            clients += pc.count_distinct(chunk["client"]).as_py()
            pile = rng.integers(len(piles), size=len(chunk))
            for number, writer in enumerate(writers):
                writer.write_table(chunk.filter(pile == number))
    return piles, clients


def _shuffled(rng: Generator, piles: list[Path]) -> Iterator[pa.Table]:
    """Shuffle each file, and only then give out ids, so that they reveal nothing of the truth."""
    first = 0
    for pile in piles:
        with pa.OSFile(str(pile)) as file:
            table = pa.ipc.open_stream(file).read_all()
        pile.unlink()
        ids = labels("P", first + np.arange(len(table)))
        yield table.take(rng.permutation(len(table))).append_column("policy_id", ids)
        first += len(table)


def _write(tables: Iterator[pa.Table], schema: pa.Schema, policies: Path, truth: Path) -> None:
    with pq.ParquetWriter(policies, schema) as policy_file, pq.ParquetWriter(truth, TRUTH) as truth_file:
        for table in tables:
            policy_file.write_table(table.select(schema.names), row_group_size=ROW_GROUP_ROWS)
            truth_file.write_table(table.select(TRUTH.names), row_group_size=ROW_GROUP_ROWS)
