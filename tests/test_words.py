"""Free text, from its words to a submission."""

import random
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest
from scipy.sparse import random_array
from sklearn.linear_model import Ridge

from stagewise.config import experiment
from stagewise.core import limits
from stagewise.dataset.words import _WORD, count_characters, count_words, split_words, to_bag
from stagewise.learning import text_scores as text_scorer
from stagewise.predict import predict
from stagewise.setup.roles import LeftOut, role_of

from projects import table

LINEAR = {"linear": {"kind": "logistic", "grid": {}}}


def column(*texts):
    return pa.chunked_array([texts], pa.string())


def reviews(rows, seed, classes=("a", "b"), telling=0.9):
    """Return a table whose class shows only in two of a text's words, each too rare to be among the common ones."""
    frame, draw = table(rows, classes, seed, noise=1000), random.Random(seed)
    labels = [label if draw.random() < telling else draw.choice(classes) for label in frame["y"]]
    filler = ["".join(draw.choices("xyz", k=4)) for _ in range(8 * rows)]
    cues = [" ".join(label + "".join(draw.choices("klmnopq", k=2)) for _ in range(2)) for label in labels]
    return frame.assign(review=[f"{cue}, {' '.join(filler[row::rows])}" for row, cue in enumerate(cues)])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Braund, Mr. Owen", "braund , mr . owen"),
        ("C85\tB/0", "c 85 b / 0"),
        ("CAFE\N{COMBINING ACUTE ACCENT}\N{NO-BREAK SPACE}caf\N{LATIN SMALL LETTER E WITH ACUTE}\r\n", "café café"),
        ("“it’s” a–b", '" it \' s " a - b'),
        ("ok很好吃!", "ok 很 好 吃 !"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
    ],
)
def test_words_are_runs_of_letters_runs_of_digits_and_marks(text, words):
    assert split_words(column(text))[0].as_py().split() == words.split()


def test_spacing_each_different_piece_is_spacing_the_whole_text():
    draw = random.Random(0)
    marks = [*"ab1,很 \t\n\N{LINE SEPARATOR}\N{DEVANAGARI VOWEL SIGN I}", "  "]
    texts = [None, *("".join(draw.choices(marks, k=draw.randrange(9))) for _ in range(3_000))]
    chunks = pa.chunked_array([pa.array(texts)[5:], pa.array(texts)[:5], pa.array([], pa.string())])
    whole = pc.replace_substring_regex(chunks, rf"[\s\pZ]*({_WORD})[\s\pZ]*", r"\1 ")
    assert split_words(chunks).to_pylist() == whole.to_pylist()


def test_known_words_are_those_that_scipy_would_pick():
    bag = random_array((50, 1_000), density=0.05, format="csr", rng=0).astype(bool)
    for count in (0, 255, 256, 1_000):
        words = np.random.default_rng(count).permutation(1_000)[:count]
        assert (text_scorer._known(bag, words).toarray() == bag.toarray()[:, words]).all()


def test_lengths_do_not_depend_on_how_the_file_was_saved():
    texts = column("café au\nlait", "cafe\N{COMBINING ACUTE ACCENT}\N{NO-BREAK SPACE}au\r\nlait", None)
    assert count_words(texts).to_pylist() == [3, 3, None]
    assert count_characters(texts).to_pylist() == [12, 12, None]


def test_a_very_long_text_is_read_up_to_the_limit():
    assert split_words(column("a " * limits.TEXT_CHARACTERS + "end"))[0].as_py() == "a " * (limits.TEXT_CHARACTERS // 2)


@pytest.mark.parametrize("seed", range(5))
def test_two_rows_share_the_words_and_pairs_that_their_texts_share(seed):
    draw = random.Random(seed)
    texts = [" ".join(draw.choices(["a", "bb", "é", "7"], k=draw.randrange(4))) or None for _ in range(seed * 10 + 1)]
    places, bag = to_bag(split_words(pa.chunked_array([texts[:3], texts[3:]], pa.string())))
    ends = [["", *text.split(), ""] if text else [] for text in texts]
    terms = [{*words, *pairwise(words)} for words in ends]
    hashed = [set(bag[[-1 if np.isnan(place) else int(place)]].indices) for place in places]
    assert [len(a & b) for a in hashed for b in hashed] == [len(a & b) for a in terms for b in terms]


def test_the_ridge_is_the_library_s():
    generator = np.random.default_rng(0)
    X, wanted = random_array((200, 40), density=0.1, rng=generator).tocsr(), generator.normal(3, size=(200, 3))
    slopes, intercepts = text_scorer.ridge(X, wanted)
    expected = Ridge(text_scorer.PENALTY).fit(X.toarray(), wanted).predict(X.toarray())
    np.testing.assert_allclose(X @ slopes + intercepts, expected, atol=0.03)


@pytest.mark.parametrize(
    ("values", "role"),
    [
        (reviews(200, 0)["review"], "text"),
        ([f"{'好坏贵'[n % 3]}的{chr(0x4E00 + n)}" for n in range(200)], "text"),
        ([f"{'ABC'[n % 3]}{n // 2}" for n in range(200)] * 2, "text"),
        ([f"{'ABC'[n % 3]}{n // 2}" for n in range(200)] * 30, "categorical"),
        ([f"user_{n}" for n in range(100)] * 2, "categorical"),
        (["north east", "north west"] * 100, "categorical"),
        ([f"case number {n}" for n in range(200)], LeftOut("it is free text with too few words that recur")),
        ([f"{'ABC'[n % 3]}{n}" for n in range(200)], LeftOut("it is an id", is_id=True)),
    ],
)
def test_a_column_is_text_if_its_values_share_words(values, role):
    assert role_of("note", column(*values), column(*["a"] * len(values))) == role


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_words_reach_the_submission_the_report_and_predict(here, stagewise, classes):
    train, test = (reviews(rows, seed, tuple(classes)) for rows, seed in ((900, 0), (100, 1)))
    train.loc[::50, "review"], test.loc[:1, "review"] = None, [None, "never seen"]
    train.sort_values("y").to_csv("train.csv", index=False)
    test.drop(columns="y").to_csv("test.csv", index=False)
    said = stagewise("init", ".", "--train", "train.csv", "--test", "test.csv", "--target", "y", "--effort", "quick")
    assert experiment.load().params.features.text == ["review"] and "Check" not in said
    here.run_steps()

    assert (here.csv("results/submission.csv")["y"] == test["y"]).mean() > 0.85
    stagewise("predict", "test.csv", "-o", "out.csv")
    assert (here / "out.csv").read_bytes() == (here / "results/submission.csv").read_bytes()
    together = predict(test, model="blend", probabilities=True)
    for rows in ([0], [1], [7, 3]):
        pd.testing.assert_frame_equal(predict(test.loc[rows], model="blend", probabilities=True), together.loc[rows])
    audit = here.json("results/audit.json")
    assert not {"giveaway", "drift"} & {each["topic"] for each in audit["findings"]}
    assert audit["gaps"]["review (words)"] == 0.02


@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_a_text_that_gives_the_answer_away_is_pointed_out(here, stagewise, classes):
    reviews(1200, 0, tuple(classes), telling=1).to_csv("train.csv", index=False)
    assert "Check review (words): kept" in stagewise("init", ".", "--train", "train.csv", "--target", "y")


@pytest.mark.parametrize(("others", "has_forest"), [(["x1"], False), (["x1", "x2"], True)])
def test_a_table_of_little_but_text_gets_no_forest(here, stagewise, others, has_forest):
    reviews(300, 0)[["review", *others, "y"]].to_csv("train.csv", index=False)
    stagewise("init", ".", "--train", "train.csv", "--target", "y")
    assert ("extra_trees" in experiment.load().entries) == has_forest


@pytest.mark.parametrize("seed", range(3))
def test_words_that_say_nothing_do_not_leak_the_target(here, seed):
    train = reviews(400, seed, telling=0)
    train["review"] += [f" {row // 2} {row // 3 + 1000}" for row in range(400)]  # all but names for the rows
    here.prepare(train, features={"text": ["review"]}, models=LINEAR, search={"metric": "log_loss"})
    here.run_steps("evaluate_linear")
    scores = here.json("results/models/linear/metrics.json")
    assert 0.67 < scores["cv"]["log_loss"] < 0.8  # an encoding that saw its own row would be sure, and wrong


@pytest.mark.parametrize("texts", [[None] * 60, [f"w{'abcdefgh'[n % 8]}{'abcdefgh'[n // 8]}" for n in range(60)]])
def test_a_text_with_no_word_to_learn_from_does_no_harm(here, texts):
    train = table(60, noise=0).assign(note=texts)
    here.prepare(train, train, features={"continuous": ["x1", "x2"], "text": ["note"]}, models=LINEAR).run_steps()
    assert (here.csv("results/submission.csv")["y"] == train["y"]).mean() > 0.7
