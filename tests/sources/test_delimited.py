import gzip

import pytest

from policyfold.config.errors import RefusedError
from policyfold.config.settings import Settings
from policyfold.sources import delimited
from policyfold.sources.reader import read_source
from sources.reading import read

CLEAN = "policy_id,first_name,last_name,zip\n007,Zoë,O’Neil,02134\n7,Null,Na,\n"
RECORDS = {"007": ["Zoë", "O’Neil", "02134"], "7": ["Null", "Na", ""]}


def saved(tmp_path, content, name="policies.csv"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.fixture(params=["whole", "split"])
def _both_parsers(request, monkeypatch):
    """Spark has one parser for files that it splits, and another for those that it does not."""
    if request.param == "split":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)


@pytest.mark.usefixtures("_both_parsers")
def test_a_spreadsheet_export_reads_like_the_clean_file(spark, tmp_path):
    export = (
        '\ufeff"Policies, east";;;\r\n\r\nRun on 2 May\r\n'
        '"Policy Number";"FIRST NAME";Last.Name;Zip Code\r\n'
        '"007"; Zoë ;"O’Neil";02134\r\n;;;\r\n\r\n7;Null;Na;'
    )
    assert read(spark, saved(tmp_path, export, "export [final] 100%.csv")) == RECORDS


@pytest.mark.parametrize("ends", [("\r\n", "\n", "\r\n"), ("\r", "\r", "\r")])
def test_any_line_ends_will_do(spark, tmp_path, ends):
    text = 'id,zip,last{}#1,1,Ng{}#2,2,"Li"{}'.format(*ends)
    assert read(spark, saved(tmp_path, text)) == {"#1": ["1", "Ng"], "#2": ["2", "Li"]}


@pytest.mark.parametrize(("encoding", "separator"), [("windows-1252", "|"), ("utf-16", "\t")])
def test_the_encoding_setting_reads_windows_exports(spark, tmp_path, encoding, separator):
    path = saved(tmp_path, CLEAN.replace(",", separator).encode(encoding))
    assert read(spark, path, encoding=encoding) == RECORDS


@pytest.mark.usefixtures("_both_parsers")
def test_quoted_values_keep_separators_quotes_and_line_breaks(spark, tmp_path):
    path = saved(tmp_path, 'id,last_name,street\n1,"Ng, ""Al""","1 Elm\nUnit 2"\n2,a\\,b\x1fc\n')
    assert read(spark, path) == {"1": ['Ng, "Al"', "1 Elm\nUnit 2"], "2": ["a\\", "b c"]}


@pytest.mark.parametrize("as_uri", [False, True])
def test_parts_are_bound_by_name_and_numbered_in_order(spark, tmp_path, as_uri):
    saved(tmp_path, "first,last\nAl,Ng\nBo,Li\n", "part 1.csv")
    saved(tmp_path, gzip.compress(b"last,first\nWu,Cy\n"), "part 2.csv.gz")
    saved(tmp_path, "done", "_SUCCESS")
    records = read(spark, tmp_path.as_uri() if as_uri else tmp_path)
    assert records == {"0": ["Al", "Ng"], "1": ["Bo", "Li"], "2": ["Cy", "Wu"]}


def test_a_large_file_is_split_and_keeps_its_row_positions(spark, tmp_path):
    rows = "".join(f"{number},Ng,{'x' * 500}\n" for number in range(20_000))
    source = read_source(spark, saved(tmp_path, "zip,last,notes\n" + rows), Settings())
    positions = source.records.selectExpr("count_if(raw = concat(record_id, chr(31), 'Ng'))")
    assert source.columns.id is None
    assert positions.collect()[0][0] == 20_000


def test_a_header_alone_is_an_empty_input(spark, tmp_path):
    assert read(spark, saved(tmp_path, "id,first,last\n")) == {}


@pytest.mark.usefixtures("_both_parsers")
@pytest.mark.parametrize("row", ["P2,Hidden,Li,341-72-5518,Jr\n", "P2,Hidden"])
def test_a_ragged_row_is_refused_by_id_alone(spark, tmp_path, row):
    with pytest.raises(RefusedError, match="record P2 does not have the header's 4 columns") as refusal:
        read(spark, saved(tmp_path, "id,first,last,premium\nP1,Al,Ng,9\n" + row))
    assert "Hidden" not in str(refusal.value)


def test_an_unclosed_quote_does_not_swallow_rows(spark, tmp_path):
    with pytest.raises(RefusedError, match="never closed, in or after record P1"):
        read(spark, saved(tmp_path, 'id,first,last\nP1,Al,"Ng\nP2,Bo,Li\n'))


def test_bad_bytes_are_refused_but_a_real_replacement_character_is_not(spark, tmp_path):
    start = f"id,last,zip,notes\nP1,Ng,1,{'x' * 100_000}\nP2,Mu".encode()
    assert read(spark, saved(tmp_path, start + "\ufffdoz,2,\n".encode()))["P2"] == ["Mu\ufffdoz", "2"]
    with pytest.raises(RefusedError, match=r"record P2 holds bytes that are not utf-8.*encoding ="):
        read(spark, saved(tmp_path, start + b"\xf1oz,2,\n", "bad.csv"))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a.csv": ""}, "is empty"),
        ({"a.xlsx": "PK"}, "save it as CSV"),
        ({"a.csv": "id,ssn\n", "b.csv": "id,dob\n"}, "different headers"),
        ({"a.csv": "id,ssn\n", "b.jsonl": "{}"}, "mixes csv and json"),
        ({"a.csv.gz": "id,ssn\n"}, "Cannot read"),
        ({"a.parquet": "id,ssn\n"}, "not Parquet"),
    ],
)
def test_unreadable_files_are_refused_with_the_cause(spark, tmp_path, files, cause):
    for name, content in files.items():
        saved(tmp_path, content, name)
    with pytest.raises(RefusedError, match=cause):
        read(spark, tmp_path)


def test_a_missing_file_is_refused(spark, tmp_path):
    with pytest.raises(RefusedError, match=r"absent\.csv: there is no such file"):
        read(spark, tmp_path / "absent.csv")
