"""Files as labs save them give the same trials as a clean file, or a message with the cause."""

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bayes_judgment.data import LIMITS, DataError, column_names, read_table, select_trials
from bayes_judgment.data.formats import decode

HEADER = ["subj", "group", "trial", "x", "resp"]
ROWS = [
    ["001", "None", "1", "1.5", "12"],
    ["001", "None", "2", "-2.25", "NA"],
    ["1.1", "Übung", "1", "1250.5", "7"],
    ["1.1", "Übung", "2", "0.125", "8"],
    ["1.10", "NA", "1", "3", "9"],
    ["1.10", "NA", "2", "4", "10"],
]
EXPECTED = {
    "ids": ["001", "1.1", "1.10"],
    "group": ["None", "Übung", "NA"],
    "x": [1.5, -2.25, 1250.5, 0.125, 3, 4],
    "resp": [12, -99, 7, 8, 9, 10],
}


def text(rows=ROWS, header=HEADER, separator=","):
    return "".join(separator.join(row) + "\n" for row in [header, *rows] if row)


def contents(source, **reading):
    trials = select_trials(read_table(source, HEADER, **reading), "subj", "trial")
    return {
        "ids": trials.ids,
        "group": list(trials.per_person("group")),
        "x": list(trials.table.numbers("x")),
        "resp": list(pd.Series(trials.table.numbers("resp", missing=[])).fillna(-99)),
    }


@pytest.fixture
def saved(tmp_path):
    def save(content, name="trials.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


DECIMAL_COMMAS = [[*row[:3], row[3].replace(".", ","), row[4]] for row in ROWS]
QUOTED = [[f'"{cell}"' for cell in row] for row in ROWS]
SAME = {
    "clean": text(),
    "tabs": text(separator="\t"),
    "bars": text(separator="|"),
    "aligned": text([[f"{cell:>9}" for cell in row] for row in ROWS], separator=" "),
    "decimal commas": text(DECIMAL_COMMAS, separator=";"),
    "thousands commas": text().replace("1250.5", '"1,250.5"'),
    "thousands points": text(DECIMAL_COMMAS, separator=";").replace("1250,5", "1.250,5"),
    "thousands spaces": text(DECIMAL_COMMAS, separator=";").replace("1250,5", "1\xa0250,5"),
    "full stop": text().replace("Übung,2", "Übung.,2"),
    "quoted": text(QUOTED),
    "row names from R": text([[f'"{n + 1}"', *row] for n, row in enumerate(QUOTED)], separator=" "),
    "byte-order mark": text().encode("utf-8-sig"),
    "UTF-16": text(separator="\t").encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + text()).encode("utf-16-be"),
    "Windows-1252": text().encode("cp1252"),
    "CRLF": text().replace("\n", "\r\n"),
    "CR": text().replace("\n", "\r"),
    "title": 'Study 3, "final"; subj and x\n\n' + text(),
    "separator line": "sep=;\n" + text(separator=";"),
    "blank rows": text().replace("\n", "\n\n,,,,\n  \n"),
    "spaces": text(separator=" , "),
    "header case": text(header=[name.upper() for name in HEADER]),
    "label case": text().replace("Übung,2", "üBUNG,2"),
    "separate accent": text().replace("Übung,2", "U\u0308bung,2"),
    "extra columns": text([["a", *row, '"b,\nc"'] for row in ROWS], ["n", *HEADER, "note"]),
    "unfilled last column": text(header=[*HEADER, "note"]),
    "trailing separator": text().replace("\n", ",\n"),
    "files joined": text(ROWS[:2]) + text(ROWS[2:]),
    "comments": "# exported\n" + text() + "# end\n",
    "typographic minus": text().replace("-", "\u2212"),
    "exponent": text().replace("0.125", "1.25E-1"),
    **{
        f"missing as {word!r}": text().replace(",NA\n", f",{word}\n")
        for word in ["", "NaN", "n/a", ".", "#N/A", "NULL", "None", "-"]
    },
}


@pytest.mark.parametrize("name", SAME)
def test_variants_give_the_same_trials(saved, name):
    assert contents(saved(SAME[name])) == EXPECTED


REFUSED = {
    "totals": (text() + "Total,,,1257,46\n", "row 8, column 'subj'.*totals"),
    "unlabelled totals": (text() + ",,,1257,46\n", "row 8, column 'subj'.*needs a value"),
    "thousands": (text().replace("1250.5", '"1,250"'), "row 4, column 'x': '1,250' is ambiguous"),
    "two marks": (text().replace("1.5", '"1,5"'), "row 2, column 'x'.*another decimal mark"),
    "bare decimal comma": (text().replace("1.5", "1,5"), "row 2: 6 cells for 5 columns"),
    "gap between spaces": (text(separator=" ").replace(" -2.25", ""), "row 3: 4 cells"),
    "word": (text().replace("1.5", "about 2"), "row 2, column 'x': 'about 2' is not a number"),
    "infinity": (text().replace("1.5", "inf"), "row 2, column 'x'"),
    "no number": (text().replace("1.5", ""), "row 2, column 'x'.*must be a number"),
    "stray quote": (text().replace("1.5", '"1.5'), "row 2: a quotation mark"),
    "ids reused": (text().replace("1.10,", "1.1,"), "row 6, column 'trial'.*reuse the same ids"),
    "misspelt": (text().replace("group", "gruop"), "no column 'group'. Did you mean 'gruop'"),
    "two of a name": (text(header=[*HEADER, "x"]), "columns 4 and 6"),
    "no header": (text(header=[]), r"columns=\[...\]"),
    "no rows": (text([]), "no rows"),
    "empty": ("", "is empty"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_ambiguous_files_name_the_place_and_cause(saved, name):
    content, message = REFUSED[name]
    with pytest.raises(DataError, match=f"trials.csv.*{message}"):
        contents(saved(content))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    label=st.text("abcéèäöüßñçÉÅøµ°–€’ ", min_size=1, max_size=12),
    rows=st.integers(1, 400),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
def test_accents_survive_every_encoding(label, rows, encoding):
    content = text([["1", "a", "1", "2.5", "3"]] * rows + [["2", f"x{label}x", "1", "2.5", "3"]])
    assert decode(content.encode(encoding), "file") == content


def test_three_decimals_are_read_when_other_cells_settle_the_mark(saved):
    assert read_table(saved("a;b\n1,250;0,5\n"), ["a", "b"]).numbers("a") == [1.25]
    assert list(read_table(saved("a;b\n1,250;1\n2,5;1\n"), ["a"]).numbers("a")) == [1.25, 2.5]
    with pytest.raises(DataError, match="ambiguous"):
        read_table(saved("a;b\n1.250;0,5\n"), ["a"]).numbers("a")


@pytest.mark.parametrize(
    ("content", "decimal"),
    [
        ("a;b\n460;1\n1.402;1\n", ","),
        ("a;b\n460;0.5\n1.402;0.5\n", ","),
        ("a\tb\n460\t1\n1.402\t1\n", ","),
        ("a;b;unused\n2.500;1;0.5\n1.402;1;0.5\n", ","),
        ('a,b,unused\n460,1,"2,1"\n"1,402",1,"2,1"\n', "."),
        ('a,b\n"2,500","2,1"\n"1,402","2,1"\n', "."),
        ("a;b;unused\n2,500;1;2,1\n1,402;1;2,1\n", "."),
    ],
)
def test_what_may_be_thousands_is_refused_until_the_mark_is_stated(saved, content, decimal):
    with pytest.raises(DataError, match="column 'a'.*ambiguous.*decimal="):
        read_table(saved(content), ["a", "b"]).numbers("a")
    assert read_table(saved(content), ["a", "b"], decimal=decimal).numbers("a")[1] == 1402


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n460,1\n1.402,1\n",
        "a;b\n460;1\n1.402;1\n2.5;1\n",
        "a\tb\n62.540\t1\n1.402\t1\n",
        'a,b,unused\n62.540,1,"2,1"\n1.402,1,"2,1"\n',
    ],
)
def test_three_decimals_need_no_question_where_they_are_clear(saved, content):
    assert read_table(saved(content), ["a", "b"]).take([1]).numbers("a") == [1.402]


@pytest.mark.parametrize(("decimal", "value"), [(".", 1250), (",", 1.25)])
def test_decimal_settles_what_is_ambiguous(saved, decimal, value):
    assert read_table(saved("a;b\n1,250;1\n"), ["a"], decimal=decimal).numbers("a") == [value]


def test_each_file_has_its_own_decimal_mark(saved):
    files = [
        saved(text(ROWS[:2]), "a.csv"),
        saved(text(DECIMAL_COMMAS[2:], separator=";"), "b.csv"),
    ]
    assert contents(files) == EXPECTED


@pytest.mark.parametrize("separator", [",", "\t", "   "])
def test_columns_name_a_file_without_header(saved, separator):
    path = saved("My study\n" + text(header=[], separator=separator), "trials.txt")
    assert contents(path, columns=HEADER) == EXPECTED
    with pytest.raises(DataError, match="has 5 columns, but `columns` names 6"):
        contents(path, columns=[*HEADER, "rt"])


def test_without_a_header_a_missed_first_trial_is_no_title(saved):
    table = read_table(saved("Day 1,Monday\np1,4\np1,5,a\n"), ["x"], columns=["subj", "x", "key"])
    assert list(table.numbers("x")) == [4, 5]
    assert [(entry.reason, entry.rows) for entry in table.left_out] == [
        ("a title above the data", 1)
    ]


def frame():
    return pd.DataFrame(ROWS, columns=HEADER).astype({"trial": int, "x": float})


def test_workbook_sheet_is_found_by_its_columns(tmp_path):
    path = tmp_path / "trials.XLSX"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.DataFrame({"notes": ["subj 3 was tired"]}).to_excel(book, sheet_name="Notes")
        frame().assign(ok=True).to_excel(
            book, sheet_name="Data", index=False, startrow=2, startcol=1
        )
    assert contents(path) == EXPECTED
    table = read_table(path, ["ok", "trial"])
    assert (table.where(0), table.text("trial")[0]) == ("trials.XLSX, row 4", "1")
    assert table.equals("ok", True).all()


def test_merged_cells_fill_their_rows(tmp_path):
    frame().set_index(["subj", "group", "trial"]).to_excel(tmp_path / "a.xlsx", merge_cells=True)
    assert contents(tmp_path / "a.xlsx") == EXPECTED


def test_two_fitting_sheets_need_a_choice(tmp_path):
    path = tmp_path / "trials.xlsx"
    with pd.ExcelWriter(path) as book:
        frame().head(2).to_excel(book, sheet_name="Pilot")
        frame().to_excel(book, sheet_name="Main")
    with pytest.raises(DataError, match="'Pilot', 'Main'.*sheet="):
        contents(path)
    with pytest.raises(DataError, match="Did you mean 'Main'"):
        contents(path, sheet="Mian")
    assert contents(path, sheet="Main") == EXPECTED


def test_spss_codes_serve_as_labels_and_as_numbers(tmp_path):
    path = tmp_path / "trials.sav"
    labels = {"group": {1: "None", 2: "Übung", 3: "NA"}, "resp": {7: "least"}}
    coded = frame().assign(group=[1, 1, 2, 2, 3, 3], resp=[12, 999, 7, 8, 9, 10])
    pyreadstat.write_sav(coded, path, variable_value_labels=labels, missing_ranges={"resp": [999]})
    assert contents(path) == EXPECTED
    table = read_table(path, HEADER)
    assert table.equals("group", 2).sum() == table.equals("group", "übung").sum() == 2


@pytest.mark.parametrize("name", ["trials.xlsx", "trials.sav"])
def test_damaged_binary_files_get_a_message(saved, name):
    with pytest.raises(DataError, match="not a readable"):
        contents(saved(b"PK\x03\x04 cut short", name))


def test_dataframes_are_read_like_files():
    assert contents(frame()) == EXPECTED
    assert contents(frame().set_index(["subj", "trial"]).convert_dtypes()) == EXPECTED
    floats = pd.DataFrame({"subj": [1.0, 2.0], "x": [0.1 + 0.2, 1e-20]})
    table = read_table(floats, ["subj", "x"])
    assert list(table.labels("subj")) == ["1", "2"]
    assert list(table.numbers("x")) == list(floats.x)


def test_fields_become_columns_and_files_come_in_natural_order(saved, tmp_path):
    for person, day in [("01", 10), ("01", 2), ("02", 2)]:
        saved(f"x\n{day}\n", f"lab [2]/sub_{person}/s{person}_day{day}.csv")
    pattern = tmp_path / "lab [2]" / "sub_{subj}" / "s{subj}_day{day}.csv"
    table = read_table(pattern, ["subj", "day", "x"])
    assert list(table.labels("subj")) == ["01", "01", "02"]
    assert list(table.numbers("day")) == list(table.numbers("x")) == [2, 10, 2]
    assert column_names(pattern, ["x"]) == ["x", "subj", "day"]


def test_a_field_must_agree_with_its_column(saved, tmp_path):
    saved("subj,x\n16,1\n", "s016.csv")
    assert read_table(tmp_path / "s{subj}.csv", ["subj", "x"]).labels("subj") == ["016"]
    saved("subj,x\n1,1\n", "s017.csv")
    with pytest.raises(DataError, match=r"s017.csv, row 2, column 'subj'.*write \* in place"):
        read_table(tmp_path / "s{subj}.csv", ["subj", "x"])


def test_a_misspelt_file_gets_the_nearest_name(saved, tmp_path):
    saved(text())
    with pytest.raises(DataError, match="Did you mean 'trials.csv'"):
        contents(tmp_path / "trails.csv")


def test_rows_set_aside_enter_the_ledger(saved):
    path = saved("a,b,note\n1,2,\n,,instructions\n# pause\na,b,note\n3,4,\n")
    ledger = select_trials(read_table(path, ["a", "b"]), "a").left_out()
    assert list(ledger["first"]) == [f"trials.csv, row {row}" for row in (3, 4, 5)]
    assert list(ledger.rows) == [1, 1, 1]


@pytest.mark.parametrize("limit", ["rows", "participants", "trials of one participant"])
def test_limits_are_enforced(saved, monkeypatch, limit):
    monkeypatch.setitem(LIMITS, limit, 1)
    with pytest.raises(DataError, match=f"{limit} is past the limit of 1"):
        contents(saved(text()))


def test_real_lab_files(real_data):
    folder = real_data / "lab-files"
    names = ["category", "x", "y", "cue", "response", "time"]
    aligned = read_table(folder / "udii2sub{subj}.txt", ["subj", "x"], columns=names)
    assert list(select_trials(aligned, "subj").lengths) == [560, 560]

    days = read_table(folder / "sub_{person}_day_{day}_data.csv", ["person", "day", "trial", "x"])
    trials = select_trials(days, "person", ["day", "trial"])
    by_pandas = pd.concat(map(pd.read_csv, sorted(folder.glob("sub_016*"))))
    assert trials.ids == ["016"]
    assert trials.table.numbers("x") == pytest.approx(by_pandas.x.to_numpy())
