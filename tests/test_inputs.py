"""Tables that trip up tools of this kind, through every step."""

import numpy as np
import pandas as pd
import pytest

from stagewise.core.errors import StagewiseError

from projects import table

SMALL = {"grid": {"n_estimators": [3]}}
BOOSTERS = {kind: {"kind": kind} | SMALL for kind in ("xgboost", "lightgbm")}


@pytest.mark.parametrize(
    "labels", [("1", "2", "5"), ("-1", "1"), ("False", "True"), ("<=50K", ">50K"), ("Mild", "None")]
)
def test_labels_keep_their_spelling(here, labels):
    models = BOOSTERS | {"svm": {"kind": "linear_svm", "grid": {}}, "vote": {"kind": "plurality_vote"}}
    here.prepare(table(classes=labels), table(seed=1), models=models).run_steps("submit_vote")
    for model in ("svm", "vote"):
        assert set(here.csv(f"results/models/{model}/submission.csv")["y"]) == set(labels)


def test_ids_stay_text_and_may_repeat(here):
    ids = ["007", "0001_01", "1e5", "9007199254740993", "007", "=1+1", 'a,"b"', " padded"]
    here.prepare(table(), table(len(ids)).assign(id=ids)).run_steps("submit_tree")
    assert here.csv("results/models/tree/submission.csv")["id"].tolist() == ids


def test_a_new_level_is_scored_and_counted_and_moves_no_other_row(here, stagewise, capsys):
    test = table(4).assign(sex=["M", "X", "X", "M"])
    models = {"linear": {"kind": "logistic", "grid": {}}}
    here.prepare(table(), test, models=models, search={"metric": "roc_auc"}).run_steps("submit_linear")
    assert "sex 2" in capsys.readouterr().out
    batch = here.csv("results/models/linear/submission.csv", dtype=float)["y"]
    test[:1].to_csv("one.csv", index=False)
    stagewise("predict", "one.csv", "-o", "out.csv", "--model", "linear")
    assert here.csv("out.csv", dtype=float)["y"][0] == pytest.approx(batch[0], abs=1e-12)
    assert batch.between(0, 1).all()


def test_blank_targets_are_left_out_counted_and_named(here, capsys):
    train = table()
    train.loc[[3, 7], "y"] = None
    here.prepare(train).run_steps("split")
    assert "2 rows have no y (line 5, line 9)" in capsys.readouterr().out
    assert here.json("data/processed/schema.json")["target"]["classes"] == ["a", "b"]
    assert len(pd.read_parquet("data/processed/split.parquet")) == 238


@pytest.mark.parametrize(
    ("train", "test", "params", "message"),
    [
        (table(62).assign(y=["a"] * 30 + ["b"] * 30 + ["c"] * 2), None, {}, "class 'c' of 'y' has 2 rows.*merge"),
        (table(), table(3).assign(x2=["1", "2", "abc"]), {}, r"test\.csv, line 4, column 'x2': 'abc'"),
        (table(), table().drop(columns="x1"), {}, r"test\.csv has no column 'x1'"),
        (table().assign(y="a"), None, {}, "fewer than two values"),
        (table(8), None, {}, "too few for 5 folds"),
        (table(), None, {"data": {"positive": "c"}}, "no class 'c'"),
        (table(), None, {"search": {"metric": "rmse"}}, "column 'y': '.' is not a number"),
        (table().assign(y=np.arange(240) - 5), None, {"search": {"metric": "rmsle"}}, "goes down to -5"),
        (table(), table(), {"submit": {"header": ["id", "a", "b"]}}, "submit.header"),
    ],
)
def test_a_mistake_stops_the_run_before_any_search(here, train, test, params, message):
    with pytest.raises(StagewiseError, match=message):
        here.prepare(train, test, **params).run_steps("split", "survey", *["clean_test"] * (test is not None))


def test_thousands_of_levels_stay_narrow_and_leak_nothing(here):
    random = np.random.default_rng(0)
    train = pd.DataFrame(
        {"shop": [f"s{n}" for n in random.integers(3000, size=4000)], "y": random.integers(2, size=4000)}
    )
    here.prepare(train, models={"linear": {"kind": "logistic", "grid": {}}}, search={"metric": "roc_auc"})
    here.run_steps("evaluate_linear")
    scores = here.json("results/models/linear/metrics.json")
    assert [scores[part]["roc_auc"] for part in ("cv", "holdout")] == pytest.approx([0.5, 0.5], abs=0.05)
    assert (here / "results/models/linear/model.zip").stat().st_size < 500_000


@pytest.mark.parametrize(("by_shop", "auc"), [(True, 1.0), (False, 0.5)])
def test_numeric_ids_are_encoded_value_by_value_and_leak_nothing(here, by_shop, auc):
    random = np.random.default_rng(0)
    shops = random.integers(400, size=4000)
    train = pd.DataFrame({"shop": shops, "y": random.integers(2, size=4000)[shops if by_shop else slice(None)]})
    model = {"kind": "logistic", "grid": {}, "preprocess": {"encode_numbers": True}}
    here.prepare(train, train, models={"linear": model}, search={"metric": "roc_auc"}).run_steps()
    scores = here.json("results/models/linear/metrics.json")
    assert [scores[part]["roc_auc"] for part in ("cv", "holdout")] == pytest.approx([auc, auc], abs=0.05)


def test_pairs_let_one_split_see_a_difference(here):
    train = table(600).assign(y=lambda rows: rows["x1"] > rows["x2"])
    stump = {"kind": "stump"}
    here.prepare(train, train, models={"plain": stump, "pairs": stump | {"preprocess": {"pairs": 2}}}).run_steps()
    scores = here.json("results/metrics.json")
    assert scores["pairs"]["holdout"] > 0.95 > 0.85 > scores["plain"]["holdout"]


def test_odd_names_fit_and_are_text_in_tables(here):
    names = {"x1": "a[0]", "x2": "价格(万元)", "sex": "a<0"}
    train = table(classes=("=1+1", "<1H")).rename(columns=names)
    here.prepare(train, train, models=BOOSTERS).run_steps()
    assert set(here.csv("results/submission.csv")["y"]) == {"=1+1", "<1H"}
    assert set(here.csv("results/models/xgboost/per_class.csv")["class"]) == {"'=1+1", "<1H"}


def test_boosting_that_stops_early_says_so(here):
    train = table().assign(y=lambda rows: rows["sex"])
    here.prepare(train, models={"boost": {"kind": "adaboost", "grid": {"n_estimators": [50]}}}).run_steps()
    assert here.csv("results/models/boost/staged.csv").to_numpy().tolist() == [["1", "1.0", "1.0", "1.0"]]
    assert "Boosting stopped early, after 1 round." in (here / "results/report.html").read_text()


def test_dates_and_codes_become_parts(here):
    train = table().assign(day=pd.date_range("2020-01-01", periods=240).strftime("%d.%m.%Y"))
    train["cabin"] = [f"{'ABC'[n % 3]}/{n}/{'PS'[n % 2]}" for n in range(240)]
    here.prepare(train, features={"dates": ["day"], "codes": ["cabin"]}).run_steps("clean")
    row = pd.read_parquet("data/processed/train.parquet").iloc[40]
    assert [row[f"day ({part})"] for part in ("month", "day", "weekday")] == [2, 10, 0]
    assert [row[f"cabin (part {number})"] for number in (1, 2, 3)] == ["B", 40, "P"]


def with_function(here, body):
    (here / "src").mkdir(exist_ok=True)
    (here / "src/mine.py").write_text(f"def add(rows):\n    return rows.assign(made={body})\n")
    return here.prepare(table(), table(seed=1), features={"continuous": ["made"], "function": "mine.add"})


def test_a_column_that_the_function_adds_with_no_role_is_named(here, capsys):
    with_function(here, "rows.x1, spare=rows.x2").run_steps()
    assert "No model gets spare" in capsys.readouterr().out
    assert "spare" in (here / "results/report.html").read_text()


def test_names_match_in_another_letter_case(here):
    test = table(seed=1).rename(columns={"x1": "X1", "id": "ID"})
    here.prepare(table(), test, features={"continuous": ["x1", "X2"]}, data={"target": "Y"}).run_steps("submit_tree")
    assert list(here.csv("results/models/tree/submission.csv")) == ["id", "y"]
    with pytest.raises(StagewiseError, match="'y' twice"):
        here.prepare(table(), features={"continuous": ["x1"], "categorical": ["Y"]}).run_steps("clean")


def later_file(here, role, train, later, encoding="utf-8"):
    """Return the first feature of a column in the training file, and in a later file."""
    rows = table(len(train) * 40).assign(x=train * 40)
    here.prepare(rows, rows[: len(later)].assign(x=later), features={role: ["x"]})
    for file in (here / "data/raw").iterdir():
        file.write_bytes(file.read_text().encode(encoding))
    here.run_steps("clean_test")
    return [
        pd.read_parquet(f"data/processed/{name}.parquet").iloc[: len(later), 1].tolist() for name in ("train", "test")
    ]


@pytest.mark.parametrize(
    ("role", "train", "later", "encoding"),
    [
        ("categorical", ["Bóbr", "Łódź", "Wrocław", "Kęty"], ["Bóbr", "Łódź"], "cp1250"),
        ("categorical", ["Kęty", "Łódź", "Wrocław"], ["Kęty"], "cp1250"),
        ("categorical", ["男", "北京市朝阳区", "上海市浦东新区"], ["男"], "gbk"),
        ("dates", ["2024-01-01T03:00+00:00", "2024-05-01T12:00+00:00"], ["2023-12-31T22:00-05:00"], "utf-8"),
        ("dates", ["2024-01-31 12:00", "2024-05-01 00:00"], ["45322.5", "45413"], "utf-8"),
        ("continuous", ["45%", "80%"], ["0.45", "0.8"], "utf-8"),
        ("continuous", ["2h 10m", "5m"], ["130", "300s"], "utf-8"),
    ],
)
def test_a_later_file_spells_the_same_values_another_way(here, role, train, later, encoding):
    ours, theirs = later_file(here, role, train, later, encoding)
    assert theirs == ours


def test_percentages_without_their_sign_are_refused(here):
    with pytest.raises(StagewiseError, match="line 2, column 'x': '45' has no % sign"):
        later_file(here, "continuous", ["45%", "80%"], ["45", "80"])


def test_footers_and_unusable_cells_are_counted_and_named(here, capsys):
    train = table().assign(power=["null bhp"] * 3 + ["60 bhp"] * 237)
    train.loc[5, "x1"] = 1.79e308
    here.prepare(train, train, features={"continuous": ["x1", "power"]})
    for file in (here / "data/raw").iterdir():
        file.write_text(file.read_text() + "\nTotal amount: 5\n")
    here.run_steps("submit_tree")
    said = capsys.readouterr().out
    assert [said.count(words) for words in ("'Total amount: 5'", "3 cells of power", "1 cell of x1")] == [2, 2, 2]
    assert len(here.csv("results/models/tree/submission.csv")) == 240


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_dashes_under_a_header_get_no_prediction(here, stagewise, name):
    rows = table()
    here.prepare(rows, rows)
    here.run_steps("submit_tree")
    underlined = pd.concat([pd.DataFrame("-", [0], rows.columns), rows])
    (underlined.to_csv if name.endswith("csv") else underlined.to_excel)(name, index=False)
    assert "the line of dashes" in stagewise("predict", name, "-o", "out.csv", "--model", "tree")
    assert (here / "out.csv").read_bytes() == (here / "results/models/tree/submission.csv").read_bytes()


def test_a_function_is_tracked_and_applied_at_prediction(here, stagewise):
    with_function(here, "rows.x1 - rows.x2").run_steps("submit_tree")
    stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", "tree")
    assert (here / "out.csv").read_bytes() == (here / "results/models/tree/submission.csv").read_bytes()
    with_function(here, "rows.x1 + rows.x2")
    assert "src/mine.py" in stagewise("predict", "data/raw/test.csv", "-o", "out.csv", "--model", "tree", status=2)
    assert "search_tree" in here.run_steps("submit_tree")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("rows.x1 - rows.x1.mean()", "would leak"),
        ("rows.x1.clip(upper=1) / rows.x1.clip(upper=1).max()", "would leak"),
        ("rows.sex.astype('category').cat.codes", "would leak"),
        ("rows.x1.clip(upper=rows.x1.quantile(0.999))", "would leak"),
        ("rows['y']", "except the target"),
        ("1 / 0", "mine.py, line 2"),
    ],
)
def test_a_function_that_leaks_or_fails_is_refused(here, body, message):
    with pytest.raises(StagewiseError, match=message):
        with_function(here, body).run_steps("clean")
