"""Real tables, as published: `init`, every step, then `predict`."""

import pytest

TABLES = {
    "titanic/train.csv": ["--target", "Survived"],
    "spaceship-titanic/train.csv": ["--target", "Transported", "--id", "PassengerId"],
    "house-prices/train.csv": ["--target", "SalePrice", "--metric", "rmsle"],
    "telco-churn/Telco-Customer-Churn.csv": ["--target", "Churn", "--id", "customerID"],
    "bank-marketing/bank-additional.csv": ["--target", "y", "--metric", "f1"],
    "wine-quality/winequality-red.csv": ["--target", "quality"],
    "german-credit/german_credit_data.csv": ["--target", "Risk", "--id", "instance"],
    "penguins/penguins_raw.csv": ["--target", "Species"],
    "air-quality-eu/AirQualityUCI.csv": ["--target", "C6H6(GT)"],
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_runs_as_it_is(shared_data, here, stagewise, name):
    train = shared_data / name
    test = train.with_name("test.csv") if train.name == "train.csv" else train
    stagewise("init", ".", "--train", train, "--test", test, *TABLES[name], "--effort", "quick")
    here.edit(lambda params: params.update(models={"boost": params["models"]["boost"] | {"grid": {}}}))
    here.run_steps()
    stagewise("predict", test, "-o", "out.csv")
    assert (here / "out.csv").read_bytes() == (here / "results/submission.csv").read_bytes()
    scores = here.json("results/models/boost/metrics.json")["holdout"]
    assert scores.get("roc_auc", scores.get("r2")) > 0.65


def test_the_table_with_no_header_is_told_so(shared_data, here, stagewise):
    train = shared_data / "german-credit/german.csv"
    assert "no header row" in stagewise("init", ".", "--train", train, "--target", "Risk", status=2)
