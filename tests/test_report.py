"""The page, in a real browser."""

import hashlib
import re
from importlib import metadata

import numpy as np
import pandas as pd
import pytest

from stagewise.report.charts import Axis
from stagewise.report.numbers import NumberFormat

from projects import table

SECTIONS = ["answer", "leaderboard", "findings", "why", "errors", "models", "committee", "data", "lineage"]
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("main *")]
    .filter(each => each.textContent.trim() && each.checkVisibility())
    .map(each => parseFloat(getComputedStyle(each).fontSize) * (each.getScreenCTM?.().a ?? 1)))"""


@pytest.fixture
def visit(browser):
    """Open a project's report offline, and check afterwards that it fetched nothing and raised nothing."""
    context, trouble = browser.new_context(offline=True), []

    def visit(project, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
        page.on("pageerror", trouble.append)
        page.goto((project / "results/report.html").as_uri())
        return page

    yield visit
    context.close()
    assert not trouble


def overflow(page):
    return page.evaluate("document.documentElement.scrollWidth - innerWidth")


def test_the_page_answers_explains_and_unfolds(finished_template, visit):
    page, board = visit(finished_template), finished_template.csv("results/leaderboard.csv", dtype={"holdout": float})
    assert page.eval_on_selector_all("main > section", "all => all.map(each => each.id)") == SECTIONS
    answer, digest = (
        page.inner_text("#answer"),
        hashlib.sha256((finished_template / "results/submission.csv").read_bytes()),
    )
    for words in (f"{board['model'][0]} leads", f"{board['holdout'][0]:.4f}", "95% interval", "is optimistic"):
        assert words in answer
    assert digest.hexdigest() in answer and f"Stagewise {metadata.version('stagewise')}" in answer
    assert page.locator(".importance th").first.inner_text() == "Sex"
    assert page.locator("#why .dot-plot tbody th").all_inner_texts()[:2] == ["female", "male"]
    assert page.locator("#thresholds .leader th").inner_text() == "0.5"
    assert page.locator("#staged .key").first.inner_text().split() == ["adaboost", "a", "stump"]
    described = page.eval_on_selector_all(".frame > svg", "all => all.map(each => each.ariaLabel)")
    assert described and all(re.search(r"\. \w.*\.$", text) for text in described)

    last = page.locator("#leaderboard tbody a").last
    folded = page.locator(f"#model-{last.inner_text()} .scores")
    assert not folded.is_visible()
    last.click()
    assert folded.is_visible() and page.locator("nav").bounding_box()["y"] == 0
    missing = "all => all.filter(each => !document.getElementById(each.hash.slice(1))).length"
    assert page.eval_on_selector_all("a", missing) == 0


def test_the_page_is_legible_on_a_phone_in_the_dark_and_on_paper(finished_template, visit):
    page = visit(finished_template, width=360)
    assert page.pdf().count(b"/Type /Page\n") <= 6
    page.click("#unfold")
    assert overflow(page) <= 0 and page.evaluate(SMALLEST_TEXT) >= 9
    page.wait_for_selector("#leaderboard .scroll.wide")
    for chosen in ("#leaderboard td[data-sort]", ".scores .leader td"):
        box = page.locator(chosen).first.bounding_box()
        assert box["x"] + box["width"] <= 360
    paper = "getComputedStyle(document.body).backgroundColor"
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(paper) != "rgb(255, 255, 255)"
    page.emulate_media(media="print")
    assert page.evaluate(paper) == "rgb(255, 255, 255)" and page.evaluate(SMALLEST_TEXT) * 0.75 >= 7


def test_a_regression_shows_its_submission_its_worst_rows_and_an_easy_holdout(here, visit):
    models = {"ridge": {"kind": "ridge", "grid": {}}, "stump": {"kind": "stump"}, "tree": {"kind": "decision_tree"}}
    train, params = table(3000, classes=(), noise=0.2), {"search": {"metric": "rmse", "folds": 2}, "models": models}
    params |= {"submit": {"model": "stump"}, "split": {"time": "when"}, "features": {"continuous": ["x1", "x2"]}}
    wild = np.arange(1000, 2200, 30)
    train.loc[wild, "y"] += np.linspace(100, 200, len(wild))
    here.prepare(train.rename(columns={"id": "when"}).assign(id=train["id"] + 5000), **params)
    here.run_steps()
    page, scores = visit(here), here.json("results/metrics.json")
    answer = page.inner_text("#answer")
    assert "stump is the submitted model" in answer and f"Expect about {scores['stump']['cv']:.2f}" in answer
    rows = pd.read_parquet(here / "results/models/stump/out_of_fold.parquet")
    ids = rows["id"].astype(int)
    errors = pd.Series(train["y"].to_numpy()[ids - 5000] - rows["prediction"].to_numpy(), ids).abs()
    assert page.locator("#worst tbody th").all_inner_texts() == [str(id) for id in errors.nlargest(10).index]

    residuals = page.locator("#model-ridge figure", has_text="Residuals")
    assert f"of {len(rows):,} out-of-fold rows" in residuals.text_content()
    heights = residuals.locator(".dots use").evaluate_all("all => all.map(each => parseFloat(each.getAttribute('y')))")
    assert sum(height < 60 for height in heights) == np.isin(ids - 5000, wild).sum()
    for descending in (False, True):  # the best loss comes first
        page.click("#leaderboard button:text('Holdout')")
        shown = page.locator("#leaderboard tbody a").all_inner_texts()
        assert shown == sorted(scores, key=lambda name: scores[name]["holdout"], reverse=descending)


def test_thirty_classes_and_odd_names_are_shown_as_text(here, visit):
    script = "<script>throw 1</script>"
    classes = (script, "=1+1", "$a$", "a very long name " * 5 + "indeed", *(f"类别{n}" for n in range(26)))
    train = table(2400, classes=classes, noise=0.1).rename(columns={"x1": "价格(万元)", "x2": script})
    models = {"forest": {"kind": "random_forest", "grid": {"n_estimators": [3, 6]}}, "stump": {"kind": "stump"}}
    models["same"] = {"kind": "average", "members": ["forest"]}
    here.prepare(train, models=models, report={"importance": ["stump"]}).run_steps()
    page = visit(here, width=360)
    page.click("#unfold")
    assert page.locator("script").count() == 1 and overflow(page) <= 0
    assert set(classes) <= set(page.locator("#data tbody th").all_text_contents())
    assert set(classes) <= set(page.locator("#model-forest .key span").all_text_contents())
    assert {"价格(万元)", script} <= set(page.locator("#model-forest .axis").all_text_contents())
    assert page.locator(".importance").count() == 2
    # So many classes keep only some training rows, on which a combiner is scored.
    assert (pd.read_parquet(here / "results/models/forest/judged.parquet")["part"] == "train").sum() == 900
    forest, same = (here.json(f"results/models/{name}/metrics.json") for name in ("forest", "same"))
    assert same["holdout"] == forest["holdout"]
    assert same["train"]["accuracy"] == pytest.approx(forest["train"]["accuracy"], abs=0.04)


def test_any_axis_has_a_few_different_ticks():
    random = np.random.default_rng(0)
    for _ in range(300):
        size = 10 ** random.uniform(-12, 15)
        low = size * random.choice([0, 1, -3, 1000]) * random.random()
        texts = [text for _, text in Axis.around("", low, low + size * random.choice([0, 1])).ticks(7)]
        assert 3 <= len(set(texts)) == len(texts) <= 7, (low, size, texts)


def test_one_quantity_has_one_format():
    assert list(map(NumberFormat.of_scores([95.1234, 120.3, 99]), [95.1234, 120.3, -0.001])) == [
        "95.12",
        "120.30",
        "0.00",
    ]
    assert (
        NumberFormat.of_scores([18007.3])(18007.3) == "18,007" and NumberFormat.of_values([1950, 2008])(1950) == "1950"
    )
