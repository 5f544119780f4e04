"""A file as people save it gives the values of the clean file, or a message that names the cause."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from stagewise import limits
from stagewise.errors import StagewiseError
from stagewise.params import Read
from stagewise.reading.columns import MOSTLY, Typist
from stagewise.reading.files import open_table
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
    typist = Typist(source, source.read(names), Read(**read))
    return typist.decide({name: typist.guess(name, mostly=MOSTLY) for name in names})[1].to_pydict()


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
    "table.csv.gz": gzip.compress(TEXT.encode()),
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
