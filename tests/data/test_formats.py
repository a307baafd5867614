"""Every format gives the trials that a clean CSV file gives, or is named as one we do not read."""

import bz2
import gzip
import json
import lzma
import pickle
import struct
import tracemalloc
import zipfile

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import rdata

from bayes_judgment.data import LIMITS, DataError, read_table
from bayes_judgment.results.arguments import frozen
from tests.data.test_reading import EXPECTED, HEADER, QUOTED, ROWS, contents, frame, text


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def for_r(table):
    return table.astype({name: object for name in table.select_dtypes("str")})


def records():
    return frame().to_dict("records")


WRITERS = {
    "a.dta": lambda path: frame().to_stata(path, version=118),
    "a.parquet": lambda path: frame().set_index("subj").to_parquet(path),
    "a.rds": lambda path: rdata.write_rds(path, for_r(frame())),
    "xz.rds": lambda path: rdata.write_rds(path, for_r(frame()), compression="xz"),
    "plain.rds": lambda path: rdata.write_rds(path, for_r(frame()), compression=None),
    "a.RData": lambda path: rdata.write_rda(
        path, {"n": 3, "ages": pd.DataFrame({"age": [20.0]}), "trials": for_r(frame())}
    ),
    "a.csv.gz": lambda path: path.write_bytes(gzip.compress(text().encode())),
    "a.tsv.bz2": lambda path: path.write_bytes(bz2.compress(text(separator="\t").encode("utf-16"))),
    "a.txt.XZ": lambda path: path.write_bytes(lzma.compress(text().encode())),
    "a.zip": lambda path: zipped(path, {"d/": "", "d/a.csv": text(), "__MACOSX/d/._a.csv": "\0"}),
    "a.json": lambda path: path.write_text(json.dumps([{"view": [{"page": 1}]}, *records()])),
    "collection.json": lambda path: path.write_text(json.dumps({"trials": records()}, indent=1)),
    "a.json.gz": lambda path: path.write_bytes(gzip.compress(json.dumps(records()).encode())),
    "a.jsonl": lambda path: path.write_text(
        f"{json.dumps(records()[:5])}\n{json.dumps(records()[5])}\n"
    ),
    "text.mat": lambda path: path.write_text(text(), encoding="utf-8"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats_give_the_same_trials(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert contents(tmp_path / name) == EXPECTED


@pytest.mark.parametrize("name", ["a.dta", "a.parquet", "a.rds", "a.csv.gz", "a.zip", "a.json"])
def test_a_file_cut_short_gets_a_message(tmp_path, name):
    WRITERS[name](tmp_path / name)
    content = (tmp_path / name).read_bytes()
    with pytest.raises(DataError, match=f"{name}.* not (a )?readable"):
        contents(written(tmp_path, name, content[: len(content) // 2]))


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_other_libraries_frames(convert):
    assert contents(convert(frame())) == contents(frozen(convert(frame()))) == EXPECTED


def test_ordered_factors_keep_their_order(tmp_path):
    dose = pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True)
    pd.DataFrame({"dose": dose}).to_parquet(tmp_path / "a.parquet")
    assert list(read_table(tmp_path / "a.parquet", ["dose"]).ranks("dose")) == [2, 0, 1]


# A tibble as R's saveRDS(ascii = TRUE) writes it, with spaces for its line breaks.
TIBBLE = """
A 3 263681 197888 5 UTF-8 787 3 781 2 2 1 1026 1 262153 6 levels 16 2 262153 3 low 262153 4 high
1026 1 262153 5 class 16 2 262153 7 ordered 262153 6 factor 254 782 2 19783 NA 1026 767 16 1 262153
4 Date 254 526 2 -1 1 1026 1 262153 3 dim 13 2 2 1 1026 1 262153 13 scaled:center 14 1 2 254 1026 1
262153 5 names 16 3 262153 4 dose 262153 3 day 262153 1 z 1026 1 262153 9 row.names 13 2 NA -2 1026
767 16 3 262153 6 tbl_df 262153 3 tbl 262153 10 data.frame 254
"""


def test_a_tibble_with_a_factor_a_date_and_a_scaled_column(tmp_path):
    path = written(tmp_path, "a.rds", "\n".join(TIBBLE.split()) + "\n")
    table = read_table(path, ["dose", "day", "z"])
    assert list(table.ranks("dose")) == [1, 0]
    assert list(table.text("day")) == ["2024-03-01", ""]
    assert list(table.numbers("z")) == [-1, 1]


def test_statas_value_labels_name_the_codes(tmp_path):
    labels = {"group": {1: "rule", 2: "exemplar"}}
    pd.DataFrame({"group": [2, 1]}).to_stata(tmp_path / "a.dta", value_labels=labels)
    table = read_table(tmp_path / "a.dta", ["group"])
    assert list(table.labels("group")) == ["exemplar", "rule"]
    assert table.where(1) == "a.dta, row 2"


def test_two_fitting_data_frames_need_a_choice(tmp_path):
    rdata.write_rda(tmp_path / "a.rda", {"pilot": for_r(frame()[:2]), "main": for_r(frame())})
    with pytest.raises(DataError, match="'pilot', 'main'.*sheet="):
        contents(tmp_path / "a.rda")
    assert contents(tmp_path / "a.rda", sheet="main") == EXPECTED


def test_long_ids_beside_missing_ones_keep_their_digits(tmp_path):
    pl.DataFrame({"id": [2**60 + 1, None], "x": [1, 2]}).write_parquet(tmp_path / "a.parquet")
    assert read_table(tmp_path / "a.parquet", ["id", "x"]).text("id")[0] == str(2**60 + 1)


def test_a_surveys_answers_become_columns(tmp_path):
    trials = [{"response": {"Q0": "45"}}, {"response": {"age": 23, "hand": "left"}}]
    path = written(tmp_path, "a.json", json.dumps(trials))
    table = read_table(path, ["response", "response.age"])
    assert (table.text("response")[0], table.text("response.age")[1]) == ("45", "23")


def test_lists_of_one_are_their_item(tmp_path):
    keys, times = [["a"], ["b"], [], ["a", "b"]], [[0.53], [1e-05], [], [0.2]]
    lists = pd.DataFrame({"key": keys, "rt": times})
    lists.to_csv(tmp_path / "a.csv")
    lists.to_parquet(tmp_path / "a.parquet")
    lists.map(json.dumps).to_csv(tmp_path / "online.csv")
    for source in [lists, pl.from_pandas(lists), *tmp_path.iterdir()]:
        table = read_table(source, ["key", "rt"])
        assert list(table.equals("key", "a")) == [True, False, False, False]
        assert list(table.equals("key", "['b']")) == list(table.equals("key", "b"))
        assert list(table.is_missing("key")) == [False, False, True, False]
        assert list(table.numbers("rt", missing=[])[[0, 1, 3]]) == [0.53, 1e-05, 0.2]


@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("names", [[3, 9, 4, 20, 21, 7], list("abcdef")])
def test_write_table_with_any_row_names(tmp_path, separator, names):
    rows = [[f'"{name}"', *row] for name, row in zip(names, QUOTED, strict=True)]
    path = written(tmp_path, "a.txt", text(rows, [f'"{x}"' for x in HEADER], separator))
    assert contents(path) == EXPECTED
    assert list(read_table(path, ["row.names", "x"]).text("row.names")) == list(map(str, names))


def test_an_unnamed_last_column_is_not_taken_for_row_names(tmp_path):
    rows = [[str(10 * n + 5), *row] for n, row in enumerate(ROWS)]
    assert contents(written(tmp_path, "a.txt", text(rows, separator="\t"))) == EXPECTED
    with pytest.raises(DataError, match="row 2: 6 cells for 5 columns.*row.names = FALSE"):
        read_table(written(tmp_path, "a.txt", text(rows, ["onset", *HEADER[:4]], "\t")), ["x"])


PREAMBLE = "Subject 10 in condition 2 of 4\nNoise: 0\nCATA=1\nOrder: 6 2 7 4 1 5\n"


def test_a_preamble_and_mouse_tracks(tmp_path):
    rows = "".join(f"10 {n} {n % 2}{' 7 8' * n}\n" for n in range(30))
    table = read_table(
        written(tmp_path, "a.dat", PREAMBLE + rows), ["x", "key"], columns=["id", "x", "key"]
    )
    assert list(table.numbers("x")) == list(range(30))
    assert list(table.numbers("key")) == [0, 1] * 15
    assert [(each.reason, each.rows) for each in table.left_out] == [("a title above the data", 4)]


@pytest.mark.parametrize("rows", ["10 1 0 5\n10 2 1 5\n", "10 1 0\n10 2 1 5\n"])
def test_a_few_extra_cells_may_be_a_forgotten_name(tmp_path, rows):
    path = written(tmp_path, "a.dat", PREAMBLE + rows)
    with pytest.raises(DataError, match=r'end `columns` with "\.\.\."'):
        read_table(path, ["x"], columns=["id", "x", "key"])
    assert list(read_table(path, ["x"], columns=["id", "x", "key", "..."]).numbers("x")) == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pkl", pickle.dumps(ROWS), "a Python pickle, a format that is not read"),
        ("a.mat", b"MATLAB 5.0 MAT-file\0\1IM", "a MATLAB file.*writetable"),
        ("a.edat3", b"\xd0\xcf\x11\xe0\0\0", "an E-Prime data file.*E-DataAid"),
        ("a.txt", "*** Header Start ***\r\nSubject: 1".encode("utf-16"), "an E-Prime log"),
        ("a.xlsx.gz", gzip.compress(b"PK"), "holds a .xlsx file.*unpack it first"),
        ("a.json", "[1, 2]", "not a list with one object for each trial"),
        ("a.json", '[{"x": 1}]\n[{"x": 2}]', "line 2.*ending .jsonl"),
        ("a.rds", gzip.compress(gzip.compress(b"X\n")), "compressed twice"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_read_is_named(tmp_path, name, content, message):
    with pytest.raises(DataError, match=message):
        contents(written(tmp_path, name, content))


def test_an_archive_of_several_files_is_not_read_in_part(tmp_path):
    with pytest.raises(DataError, match="holds 2 files"):
        contents(zipped(tmp_path / "a.zip", {"a.csv": text(), "b.csv": text()}))


@pytest.mark.parametrize("name", ["a.csv.gz", "a.rds"])
def test_the_unpacked_size_is_checked_before_memory_is_spent(tmp_path, monkeypatch, name):
    for limit in ("megabytes in one file", "megabytes in one R or JSON file"):
        monkeypatch.setitem(LIMITS, limit, 10)
    path = written(tmp_path, name, gzip.compress(b"0" * 20_000_000, 1))
    tracemalloc.start()
    with pytest.raises(DataError, match="unpacked so far.*past the limit of 10"):
        contents(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e6


def test_a_long_sequence_in_an_r_file_is_not_expanded(tmp_path):
    rdata.write_rds(tmp_path / "a.rds", 1, compression=None)

    def symbol(name):
        return struct.pack(">iiii", 2, 1, 0x40009, len(name)) + name

    content = (tmp_path / "a.rds").read_bytes()[:-12] + struct.pack(">i", 238)
    content += symbol(b"compact_intseq") + symbol(b"base") + struct.pack(">5i", 2, 13, 1, 13, 254)
    content += struct.pack(">iidddi", 14, 3, 3e6, 1, 1, 254)
    with pytest.raises(DataError, match="3,000,000 rows is past the limit"):
        contents(written(tmp_path, "a.rds", content))


@pytest.mark.parametrize("name", ["a.dta", "a.parquet", "a.rds", "a.json", "a.csv.gz"])
def test_every_format_has_the_limit_on_rows(tmp_path, monkeypatch, name):
    WRITERS[name](tmp_path / name)
    monkeypatch.setitem(LIMITS, "rows", 5)
    with pytest.raises(DataError, match=f"{name}: . rows is past the limit"):
        contents(tmp_path / name)
