"""The page, in a real browser."""

import pytest

from projects import table

SECTIONS = ["answer", "findings", "leaderboard", "models", "committee", "data", "lineage"]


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


def test_the_page_answers_sorts_fits_a_phone_and_prints(finished_template, visit):
    page, board = visit(finished_template), finished_template.csv("results/leaderboard.csv", dtype={"holdout": float})
    assert page.eval_on_selector_all("main > section", "all => all.map(each => each.id)") == SECTIONS
    answer = page.inner_text("#answer")
    for words in (f"{board['model'][0]} leads", f"{board['holdout'][0]:.4f}", "95% interval", "is optimistic"):
        assert words in answer
    assert page.locator(".importance").count() == 1
    assert page.locator(".importance th").first.inner_text() == "Sex"
    assert page.locator("#model-adaboost svg").count() == 6

    for descending in (True, False):
        page.click("#leaderboard button:text('Holdout')")
        shown = page.locator("#leaderboard tbody td:nth-child(4)").all_inner_texts()
        assert shown == [f"{score:.4f}" for score in sorted(board["holdout"], reverse=descending)]
    assert page.pdf().startswith(b"%PDF")
    assert overflow(page) <= 0 and overflow(visit(finished_template, width=360)) <= 0


def test_thirty_classes_and_odd_names_are_shown_as_text(here, visit):
    script = "<script>throw 1</script>"
    classes = (script, "=1+1", "$a$", "a very long name " * 5 + "indeed", *(f"类别{n}" for n in range(26)))
    train = table(900, classes=classes, noise=0.1).rename(columns={"x1": "价格(万元)", "x2": script})
    models = {"forest": {"kind": "random_forest", "grid": {"n_estimators": [3, 6]}}, "stump": {"kind": "stump"}}
    here.prepare(train, models=models, report={"importance": ["stump"]}).run_steps()
    page = visit(here, width=360)
    assert page.locator("script").count() == 1 and overflow(page) <= 0
    assert set(classes) <= set(page.locator("#data tbody th").all_text_contents())
    assert {"价格(万元)", script} <= set(page.locator("#model-forest svg text").all_text_contents())
    assert page.locator(".importance").count() == 2
