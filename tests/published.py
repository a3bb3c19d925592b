"""Reading published tables as a consumer without Spark would."""

from pathlib import Path

from deltalake import DeltaTable


def rows(out: Path, table: str, *columns: str, version: int | None = None) -> list[tuple]:
    found = DeltaTable(out / table, version=version).to_pyarrow_dataset().to_table(columns=list(columns))
    return sorted((tuple(row[name] for name in columns) for row in found.to_pylist()), key=repr)


def group_ids(out: Path) -> dict[str, int]:
    return dict(rows(out, "membership", "record_id", "group_id"))


def versions(out: Path) -> dict[str, int]:
    return {
        log.parent.name: max(int(file.stem) for file in log.glob("*0*.json"))
        for log in out.glob("*/_delta_log")
    }


def files(out: Path) -> set[Path]:
    return set(out.rglob("*"))
