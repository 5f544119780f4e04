"""The manual and the checkout's own project agree with the product."""

import re
import sys

import pandas as pd
import pytest
from ruamel.yaml import YAML

from stagewise.config.kinds import KINDS
from stagewise.core.metrics import METRICS, ON_REQUEST

from projects import CHECKOUT, Project, blocks

DOCS = CHECKOUT / "docs"


def test_the_params_reference_is_what_the_schema_generates():
    assert Project(DOCS).run(sys.executable, "make_params.py") == (DOCS / "params.md").read_text()


def test_every_kind_and_metric_is_described():
    described = set(re.findall(r"`(\w+)`", (DOCS / "models.md").read_text()))
    assert {*KINDS, *METRICS, *ON_REQUEST} - described == {"custom"}


@pytest.mark.parametrize("page", [CHECKOUT / "README.md", *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\(([^)#]+)#?([^)]*)\)", page.read_text()):
        assert (page.parent / file).is_file()
        if heading:
            titles = re.findall(r"^#+ (.*)", (page.parent / file).read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


def test_the_checkout_is_the_titanic_example(stagewise, tmp_path):
    stagewise("init", tmp_path, "--example", "titanic")
    files = ["Snakefile", "dvc.yaml", "params.yaml", "profiles/*/*", "data/raw/*.csv*"]
    for path in (path for pattern in files for path in tmp_path.glob(pattern)):
        assert path.read_bytes() == (CHECKOUT / path.relative_to(tmp_path)).read_bytes(), path.name


def test_the_guides_examples_run(unrun):
    (function,), (features,) = blocks("own-data.md", "python"), blocks("own-data.md", "yaml")
    (unrun / "src/features.py").write_text(function)
    for text in (features, *blocks("models.md", "yaml")):
        unrun.edit(lambda params, text=text: params.update(YAML(typ="safe").load(text)))
    unrun.snakemake()
    assert {"Mr", "Miss"} < set(pd.read_parquet(unrun / "data/processed/train.parquet")["Title"])
