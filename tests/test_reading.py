"""A file as people save it gives the values of the clean file, or a message that names the cause."""

import bz2
import gzip
import lzma
import zipfile
from compression import zstd

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from stagewise.config.params import Read
from stagewise.core import limits
from stagewise.core.errors import StagewiseError
from stagewise.reading.files import open_table
from stagewise.reading.inference import TypeInference
from stagewise.reading.levels import find_levels

ROWS = [("2024-01-31", "1.5", "Zürich café"), ("2024-02-01", "-20.25", "a, b"), ("2024-12-25", "", "NA")] * 10
CLEAN = pd.DataFrame(ROWS, columns=["day", "price", "city"])
TEXT = CLEAN.to_csv(index=False)
EUROPEAN = CLEAN.assign(
    day=pd.to_datetime(CLEAN["day"]).dt.strftime("%d/%m/%Y"), price=CLEAN["price"].str.replace(".", ",")
).to_csv(index=False, sep=";")


def typed(path, **read):
    source = open_table(path, Read(**read))
    names = [name for name in source.header.names if name not in source.header.unnamed]
    inference = TypeInference(source, source.read(names), Read(**read))
    return inference.decide({name: inference.guess(name).nature for name in names})[1].to_pydict()


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return typed(tmp_path / name, **options)

    return read


def column(read, cells, **options):
    return read("x\tother\n" + "".join(f"{cell}\tk\n" for cell in cells), **options)["x"]


def test_the_clean_file(read):
    table = read(TEXT)
    assert table["price"][:3] == [1.5, -20.25, None]
    assert table["city"][:3] == ["Zürich café", "a, b", "NA"]
    assert table["day"][1] == pd.Timestamp("2024-02-01")


def test_a_stray_nul_is_part_of_its_cell(read):
    assert read(TEXT.replace("a, b", "a,\0b", 1))["price"] == read(TEXT)["price"]


def test_levels_that_look_alike_are_one():
    assert find_levels(pa.chunked_array([["São Paulo", "São\xa0Paulo", "Sa\u0303o Paulo"]])) == ["São Paulo"]


SAVED = {
    "bom.csv": TEXT.encode("utf-8-sig"),
    "cp1252.csv": TEXT.encode("cp1252"),
    "utf16.txt": CLEAN.to_csv(index=False, sep="\t").encode("utf-16"),
    "crlf.csv": TEXT.replace("\n", "\r\n"),
    "cr.csv": TEXT.replace("\n", "\r"),
    "quoted.csv": CLEAN.to_csv(index=False, quoting=1),
    "pipes.csv": CLEAN.to_csv(index=False, sep="|"),
    "title.csv": "Prices by city\n\n" + TEXT,
    "padded_title.csv": "Prices by city,,\n,,\n" + TEXT,
    "european.csv": EUROPEAN,
    "trailing.csv": EUROPEAN.replace("\n", ";;\n") + ";;;;\n" * 5 + "\n",
    "padded.csv": TEXT + "\0" * 700,
    "padded_row.csv": TEXT.rstrip() + "\0" * 9,
    "totals.csv": TEXT + "Total,-187.5,\n",
    "notes.csv": TEXT + "\n\nTotal amount funded: 123456\nExported by the shop\n",
    "table.csv.gz": gzip.compress(TEXT.encode()),
    "table.csv.zst": zstd.compress(TEXT.encode()),
    "table.csv.bz2": bz2.compress(TEXT.encode()),
    "table.csv.xz": lzma.compress(TEXT.encode()),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_form_equals_the_clean_file(read, name):
    assert read(SAVED[name], name) == read(TEXT)


def test_parquet_workbooks_and_zip_equal_the_clean_file(read, tmp_path):
    frame = CLEAN.assign(day=pd.to_datetime(CLEAN["day"]), price=pd.to_numeric(CLEAN["price"]))
    frame.to_parquet(tmp_path / "a.parquet")
    frame.to_excel(tmp_path / "a.xlsx", index=False, startrow=2)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("table.csv", TEXT)
        archive.writestr(".DS_Store", "x")
        archive.writestr("__MACOSX/._table.csv", "x")
    for name in ("a.parquet", "a.xlsx", "a.zip"):
        assert typed(tmp_path / name) == read(TEXT)


def test_gbk(read):
    text = "价格(万元),城市\n" + "1.5,北京市朝阳区\n2,上海市浦东新区\n" * 10
    assert read(text.encode("gbk")) == read(text)
    assert list(read(text)) == ["价格(万元)", "城市"]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", "", " ", "NA", "N/A", "?", "2.5"], [1, None, None, None, None, None, 2.5]),
        (["1,234.50", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,50", "0,5", "1.000"], [1234.5, 0.5, 1000]),
        (["1 234,5", "7"], [1234.5, 7]),
        (["$1,200.00", "($3.50)", "-$2.00"], [1200, -3.5, -2]),
        (["12.5%", "100%"], [0.125, 1]),
        (["70 kg", "81.5 kg"], [70, 81.5]),
        (["1e-3", "−4", "inf"], [0.001, -4, None]),
        (["900", "1.1K", "2M"], [900, 1100, 2e6]),
        (["€100K", "€1.1M", "€0"], [1e5, 1.1e6, 0]),
        (["1.2m", "3m", "900k"], [1.2e6, 3e6, 9e5]),
        (["1.2m", "3m"], [1.2, 3]),
        (["300 K", "280 K"], [300, 280]),
        (["1.5 million", "3万"], [1.5e6, 3e4]),
        (["907 - 1207", "600", "10-20", "$10K to $20K"][:3], [1057, 600, 15]),
        (["$10K to $20K", "$1-3K"], [15000, 2000]),
        (["<5", "≥ 90", "8", "<0.5"], [5, 90, 8, 0.5]),
        (["10,000+", "100+", "1,000,000+"], [1e4, 100, 1e6]),
        (["<=50K", ">50K"], ["<=50K", ">50K"]),
        (["2-1", "0-0", "3-1"], ["2-1", "0-0", "3-1"]),
        (["2h 10m", "45m", "3h"], [130, 45, 180]),
        (["1 day", "3 days"], [1, 3]),
        (["1 days 02:00:00", "0 days 00:00:30"], [93600, 30]),
        (["60 bhp", "null bhp", "70.5 bhp"], [60, None, 70.5]),
        (["17 kmpl"] * 99 + ["20 km/kg"], [17] * 99 + [None]),
        (["5 kg", "11 lb"], ["5 kg", "11 lb"]),
        (["305xx", "017xx"], ["305xx", "017xx"]),
        (["₹50", "₹950", "₹1,000"], [50, 950, 1000]),
        (["１２．５", "－３"], [12.5, -3]),
        (["1.7976931348623157e308", "1.8e308", "2"], [None, None, 2]),
        (["007", "012"], ["007", "012"]),
        (["None", "Mild", "NA", ""], ["None", "Mild", "NA", None]),
    ],
)
def test_spellings_of_numbers_and_gaps(read, cells, values):
    assert column(read, cells) == values


@pytest.mark.parametrize(
    "spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d %I:%M %p"]
)
def test_spellings_of_dates(read, spelling):
    days = pd.Timestamp("2001-01-01") + pd.to_timedelta(np.random.default_rng(0).integers(8000, size=40), unit="D")
    assert column(read, days.strftime(spelling)) == list(days)


@pytest.mark.parametrize(
    ("cells", "dates"),
    [
        (["01-01-50", "13-02-68", "28-12-99"], ["1950-01-01", "1968-02-13", "1999-12-28"]),
        (["13/01/19", "13/01/24"], ["2019-01-13", "2024-01-13"]),
        (["Jan-85", "Oct-05"], ["1985-01-01", "2005-10-01"]),
        (["2022-02-02", "9999-12-31", "0000-00-00", "2999-01-01"], ["2022-02-02", None, None, "2999-01-01"]),
        (["31/12/9999", "13/02/2022"], [None, "2022-02-13"]),
        (["２０２４/０１/３１"], ["2024-01-31"]),
        (["2024-01-01T12:00:00Z"] * 2 + ["2024-01-01T07:00:00-05:00"], ["2024-01-01 12:00"] * 3),
    ],
)
def test_particular_dates(read, cells, dates):
    assert column(read, cells) == [date and pd.Timestamp(date) for date in dates]


@pytest.mark.parametrize("seed", range(10))
def test_two_digit_years_form_one_span(read, seed):
    random = np.random.default_rng(seed)
    last = random.integers(1990, 2040)
    years = list(range(last - random.integers(1, 90), last + 1))
    assert [day.year for day in column(read, [f"25/12/{year % 100:02}" for year in years])] == years


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("closing", ['"fine', 'a 12"', "plain"])
def test_a_stray_quote_is_text(read, separator, closing):
    notes = ["good"] * 300
    notes[150], notes[250] = '"fast', closing
    rows = [("x", "note", "y"), *((str(row), note, "1") for row, note in enumerate(notes))]
    assert read("".join(separator.join(row) + "\n" for row in rows))["note"] == notes


def test_values_with_line_breaks_stay_whole(read):
    notes = ["one, two\nthree", 'said "no"\n\nand left', "plain"] * 5 + ["It ends\n\nSource: a note"]
    assert read(pd.DataFrame({"x": range(16), "note": notes}).to_csv(index=False))["note"] == notes


def test_a_last_row_that_only_looks_like_a_total_is_kept(read):
    assert read("loss,x\nTotal,1\nPartial,2\nTotal,3\n")["x"] == [1, 2, 3]
    assert read("name,x\nAnn Lee,1\nBob Ray,\n")["x"] == [1, None]


@pytest.mark.parametrize("underline", ["--,----,-", "-,-,-", "==,==,==", "—,—,", " -- , -- , -- "])
def test_dashes_under_the_header_are_no_row(read, underline):
    rows = "1,Ann,-\n2,Bob,5\n"
    assert read(f"id,name,x\n{underline}\n{rows}\n(2 rows affected)\n") == read(f"id,name,x\n{rows}")


def test_a_first_row_of_minus_levels_is_kept(read):
    assert read("a,b\n-,-\n+,-\n-,+\n") == {"a": ["-", "+", "-"], "b": ["-", "-", "+"]}
    assert read("a\n-\nyes\nno\n") == {"a": ["-", "yes", "no"]}


def test_pounds_in_windows_1252(read):
    assert read("x,y\n£575.08,a\n£12.50,b\n".encode("cp1252"))["x"] == [575.08, 12.5]
    assert read("x,y\nWrocław,1\nŁódź,2\n".encode("cp1250"))["x"] == ["Wrocław", "Łódź"]


def test_the_share_of_rows_decides_a_type(read):
    assert column(read, [*range(150), *["many"] * 50])[0] == "0"
    with pytest.raises(StagewiseError, match="line 202, column 'x': 'abc'"):
        column(read, [*[0, 1] * 100, "abc"])


def test_letter_case_parts_only_short_codes():
    texts = ["Low Fat", "low fat", "LOW FAT", "yes", "Yes", "no", "No", "mW", "MW", "a", "A", "AaBb", "aabb"]
    assert set(find_levels(pa.chunked_array([texts]))) == {"Low Fat", "yes", "no", *texts[7:]}


def test_parquet_in_its_other_forms(tmp_path):
    words = ["a", "é"]
    kinds = {"view": pa.string_view(), "bytes": pa.binary(), "large": pa.large_binary()}
    table = pa.table({name: pa.array(words, kind) for name, kind in kinds.items()})
    table = table.append_column("took", pa.array([90_000, None], pa.duration("ms")))
    expected = dict.fromkeys(kinds, words) | {"took": [90, None]}
    pq.write_table(table, tmp_path / "a.parquet")
    assert typed(tmp_path / "a.parquet") == expected
    pd.DataFrame({"x": [1.5, 2.5], "shop": words}).to_parquet(tmp_path / "parts", partition_cols=["shop"])
    assert sorted(zip(*typed(tmp_path / "parts").values())) == [(1.5, "a"), (2.5, "é")]


def test_what_is_ambiguous_is_asked_and_params_answer(read):
    with pytest.raises(StagewiseError, match=r"line 2, column 'x': '01/02/2024' .*read\.day_first"):
        column(read, ["01/02/2024", "03/04/2024"])
    assert column(read, ["01/02/2024"], day_first=True) == [pd.Timestamp("2024-02-01")]
    with pytest.raises(StagewiseError, match=r"'1,234' .*read\.decimal"):
        column(read, ["1,234", "5,678"])
    assert column(read, ["1,234"], decimal=",") == [1.234]
    assert column(read, ["-200", "3"], gaps=["-200"]) == [None, 3]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "is empty"),
        ("a,b\n", "a.csv", "header and no rows"),
        ("1,A11,6\n2,A12,48\n1,A11,12\n", "a.csv", "no header row"),
        ("a,b,a\n1,2,3\n", "a.csv", "2 columns named 'a'"),
        ("a,b\n1,2\n3,4\n5,6,7\n8,9\n", "a.csv", "line 4: the header has 2 values and this line 3"),
        ("a,b\n" + "".join(f"{n},1\n" for n in range(99)) + "abc,1\n", "a.csv", "line 101, column 'a': 'abc'"),
        (gzip.compress(TEXT.encode())[:60], "a.csv.gz", "cannot be read"),
        (TEXT.encode(), "a.csv.zst", "cannot be read"),
        (TEXT.encode() + b"2024-01-01,1,\xe6\xbc\n", "a.csv", "is UTF-8, but line 32 is damaged"),
        (TEXT + '2024-01-01,1,"open\n2024-01-01,1,x\n', "a.csv", "line 32: a value opens with"),
        ("@relation t\n@attribute x numeric\n@data\n1\n", "a.txt", "ARFF format"),
        ("[]", "a.json", "JSON format"),
        (TEXT, "a.parquet", "not a whole parquet file"),
        (TEXT, "a.xlsx", "cannot be read as a workbook"),
        (",".join(f"c{n}" for n in range(limits.COLUMNS + 1)) + "\n", "a.csv", "the limit is 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_explained(read, content, name, message):
    with pytest.raises(StagewiseError, match=message):
        read(content, name)


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.csv").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 10**9)
    with pytest.raises(StagewiseError, match="the limit is 20 GB"):
        typed(tmp_path / "a.csv")
