import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stagewise.config.params import Params, Split
from stagewise.config.recipes import resolve
from stagewise.core.prediction import Prediction
from stagewise.dataset.schema import Target
from stagewise.dataset.splitters import make_splits
from stagewise.learning.combiners import combiner_for
from stagewise.predict import predict
from stagewise.search.combiners import search_combiner

from projects import table

X = ["x1", "x2"]
BINARY = Target(name="y", task="classification", classes=["a", "b"], positive=1)


def members(linear):
    tree = {"kind": "decision_tree", "grid": {"max_depth": [3]}}
    return {"linear": {"kind": linear, "grid": {}}, "tree": tree, "knn": {"kind": "knn", "grid": {}}}


def entry_of(kind, count, **options):
    models = {f"m{n}": {"kind": "stump"} for n in range(count)} | {"it": {"kind": kind} | options}
    params = Params(data={"train": "", "target": "y"}, features={}, models=models)
    return resolve("it", params, "classification", "accuracy")


@pytest.mark.parametrize("classes", ["ab", "abc", ""])
def test_given_weights_equal_the_voting_estimators(here, classes):
    train, test, weights = table(classes=tuple(classes)), table(seed=1), [1, 2.5, 1.5]
    combiners = {"average": (None, "soft"), "weighted_average": (weights, "soft")}
    if classes:
        combiners |= {"plurality_vote": (None, "hard"), "weighted_vote": (weights, "hard")}
        library = [LogisticRegression(), DecisionTreeClassifier(max_depth=3, random_state=2), KNeighborsClassifier()]
    else:
        library = [Ridge(), DecisionTreeRegressor(max_depth=3, random_state=2), KNeighborsRegressor()]
    models = members("logistic" if classes else "ridge")
    models |= {kind: {"kind": kind, "weights": given} for kind, (given, _) in combiners.items()}
    search = {"metric": "accuracy" if classes else "rmse"}
    here.prepare(train, features={"continuous": X}, models=models, search=search)
    here.run_steps(*(f"refit_{name}" for name in combiners))
    for kind, (given, voting) in combiners.items():
        named = list(zip("abc", library))
        voter = (
            VotingClassifier(named, voting=voting, weights=given) if classes else VotingRegressor(named, weights=given)
        )
        expected = make_pipeline(MinMaxScaler(), voter).fit(train[X], train["y"])
        wanted = expected.predict(test[X]).tolist()
        assert predict(test[X], model=kind)["y"].tolist() == (wanted if classes else pytest.approx(wanted))
        if classes and voting == "soft":
            np.testing.assert_allclose(
                predict(test[X], model=kind, probabilities=True), expected.predict_proba(test[X])
            )


def test_a_majority_vote_rejects_openly_and_is_never_submitted(here):
    models = {"majority": {"kind": "majority_vote", "members": ["linear", "knn"]}} | members("logistic")
    here.prepare(table(classes=("a", "b", "c")), table(seed=1), models=models).run_steps("submission")
    linear, knn, vote = (
        here.csv(f"results/models/{name}/submission.csv")["y"] for name in ("linear", "knn", "majority")
    )
    assert vote.tolist() == linear.where(linear == knn, "(rejected)").tolist() and "(rejected)" in set(vote)
    scores = here.json("results/models/majority/metrics.json")["holdout"]
    assert scores["coverage"] < 1
    assert scores["accuracy"] == pytest.approx(scores["coverage"] * scores["accuracy_answered"])

    models["majority"]["members"] = ["linear"]  # so it ties with its member, and comes first
    here.prepare(table(), table(seed=1), models={name: models[name] for name in ("majority", "linear")})
    here.run_steps()
    assert here.csv("results/leaderboard.csv")["model"][0] == "majority"
    assert '<a href="#model-linear">linear</a> leads' in (here / "results/report.html").read_text()


@pytest.mark.parametrize(
    ("kind", "options"),
    [("weighted_average", {}), ("weighted_vote", {}), ("stacking", {"base": "decision_tree", "grid": {}})],
)
def test_a_combiner_of_noise_is_not_scored_on_the_rows_that_fitted_it(kind, options):
    random, y = np.random.default_rng(0), np.arange(300) % 2
    noise = [Prediction.from_proba(random.dirichlet([1, 1], size=300)) for _ in range(100)]
    entry = entry_of(kind, 100, **options)
    layout = make_splits(y, BINARY, None, Split(holdout=0), folds=5, repeats=1, seed=0).out_of_fold
    scores = search_combiner(noise, y[layout.rows], layout, BINARY, entry.recipe, entry.space, "accuracy")
    assert scores.table("valid").mean() < 0.56 < 0.6 < scores.table("train").mean()


@pytest.mark.parametrize("resamples", [1, 8])
def test_learned_weights_go_to_the_member_that_knows(resamples):
    random = np.random.default_rng(0)
    chances = random.dirichlet([1, 1], size=(3, 2000))
    combiner = combiner_for(entry_of("weighted_average", 3).recipe, {"resamples": resamples}, BINARY)
    combiner.fit(
        [Prediction.from_proba(each) for each in chances], (random.random(2000) < chances[1, :, 1]).astype(int)
    )
    assert combiner.shares[1] > 0.9


def test_a_tuned_threshold_reaches_the_submission_and_predict(here):
    train = table(800, classes=("rare", *["usual"] * 9), noise=2)
    search = {"metric": "f1", "tune_threshold": True}
    models = {"linear": {"kind": "logistic", "grid": {}}}
    here.prepare(train, train, models=models, search=search, data={"positive": "rare"}).run_steps("submission")
    threshold = here.json("results/models/linear/chosen.json")["finish"]["threshold"]
    expected = np.where(predict(train, probabilities=True)["rare"] > threshold, "rare", "usual").tolist()
    assert threshold < 0.4
    assert here.csv("results/submission.csv")["y"].tolist() == predict(train)["y"].tolist() == expected
    assert list(pd.read_parquet("results/models/linear/out_of_fold.parquet"))[:3] == ["id", "fold", "prediction"]


def test_a_geometric_mean_adds_up_independent_evidence():
    random = np.random.default_rng(0)
    evidence = random.normal(size=(3, 4000))
    truth = (random.random(4000) < expit(evidence[0] + evidence[1])).astype(int)
    told = [Prediction.from_proba(np.column_stack([expit(-each), expit(each)])) for each in evidence]
    combiner = combiner_for(entry_of("weighted_average", 3).recipe, {"geometric": 1}, BINARY)
    combiner.fit(told, truth)
    np.testing.assert_allclose(combiner.predict(told).proba[:, 1], expit(evidence[0] + evidence[1]), atol=0.06)
    assert combiner.shares == pytest.approx([0.5, 0.5, 0], abs=0.04)


@pytest.mark.parametrize(("geometric", "options"), [(2, {}), ("half", {}), (0.5, {"weights": [1, 2]})])
def test_an_impossible_geometric_share_is_named(geometric, options):
    combiner = combiner_for(entry_of("weighted_average", 2, **options).recipe, {"geometric": geometric}, BINARY)
    with pytest.raises(ValueError, match="`geometric`"):
        combiner.fit([Prediction.from_proba(np.eye(2))] * 2, np.arange(2))


@pytest.mark.parametrize(("rival", "submitted"), [({"kind": "ridge", "rows": 130}, "it"), ({"kind": "stump"}, "best")])
def test_a_preferred_model_is_submitted_unless_it_is_clearly_behind(here, stagewise, rival, submitted):
    models = {"best": {"kind": "ridge"}, "it": rival | {"preferred": True}}
    here.prepare(table(classes=()), table(20, seed=1), models=models, search={"metric": "rmse"}).run_steps()
    assert here.csv("results/leaderboard.csv")["model"].tolist() == ["best", "it"]
    assert here.hashes()["results/submission.csv"] == here.hashes()[f"results/models/{submitted}/submission.csv"]
    assert f"predictions of {submitted} " in stagewise("predict", "data/raw/test.csv", "-o", "out.csv")
    assert ("no other is clearly better" in (here / "results/report.html").read_text()) == (submitted == "it")
