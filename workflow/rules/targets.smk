def stamps_of(models):
    steps = ["search", "refit", "evaluate", *(["submit"] if DATA.test else [])]
    return expand("results/models/{model}/{step}.stamp.json", model=models, step=steps)


rule prepare:
    """Make the features and the folds. This and the next two are the stages of dvc.yaml."""
    input:
        "data/processed/split.stamp.json",
        "data/processed/survey.stamp.json",
        *(["data/processed/clean_test.stamp.json"] if DATA.test else []),
    localrule: True


rule train:
    """Search, fit and evaluate every model."""
    input:
        stamps_of(list(RECIPES)),
    localrule: True


rule report:
    """Make the leaderboard, the submission and the report."""
    input:
        "results/stamps/submission.stamp.json",
        "results/stamps/render.stamp.json",
    localrule: True


for model in RECIPES:

    rule:
        """One model alone, as in `snakemake adaboost`."""
        name:
            model
        input:
            stamps_of([model]),
        localrule: True
