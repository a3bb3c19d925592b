import pyarrow as pa
import pytest

from policyfold.spark.arrow import in_chunks


@pytest.mark.parametrize(("width", "sizes"), [(10, [400, 400, 200]), (1_100, [100] * 10)])
def test_a_chunk_holds_fewer_rows_when_they_are_wide(width, sizes):
    pieces = [pa.table({"text": ["x" * width] * 100})] * 10
    assert [len(chunk) for chunk in in_chunks(pieces, None, 400)] == sizes


def test_a_key_is_never_parted():
    pieces = [pa.table({"key": keys}) for keys in ([1, 1, 2], [2, 2, 2], [2, 3, 3], [4])]
    chunks = [chunk["key"].to_pylist() for chunk in in_chunks(pieces, "key", 2)]
    assert chunks == [[1, 1], [2, 2, 2, 2, 2], [3, 3, 4]]
