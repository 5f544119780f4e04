rule leaderboard:
    """Rank the models by their cross-validated score. If one is preferred, mark it or a clearly better one."""
    input:
        **only_if(
            EXPERIMENT.params.preferred,
            **DATASET,
            **per_model(RECIPES, out_of_fold="results/models/{model}/out_of_fold.parquet"),
        ),
        **per_model(RECIPES, metrics="results/models/{model}/metrics.json"),
    output:
        leaderboard=report("results/leaderboard.csv", category="Results"),
        metrics="results/metrics.json",
        stamp="results/stamps/leaderboard.stamp.json",
    log:
        "logs/leaderboard.log",
    localrule: True
    params:
        settings=settings.leaderboard(EXPERIMENT),
    script:
        "../../scripts/leaderboard.py"


rule submission:
    """Copy the submission of the leader, or of the model that submit.model names."""
    input:
        **per_model(RECIPES if DATA.test else [], submission="results/models/{model}/submission.csv"),
        schema="data/processed/schema.json",
        leaderboard="results/leaderboard.csv",
    output:
        submission="results/submission.csv",
        stamp="results/stamps/submission.stamp.json",
    log:
        "logs/submission.log",
    localrule: True
    params:
        settings=settings.submission(EXPERIMENT),
    script:
        "../../scripts/submission.py"


rule audit:
    """Check the data for leaks, copies across the split, and a test file that differs."""
    input:
        **DATASET,
        **only_if(DATA.test, test="data/processed/test.parquet"),
    output:
        audit="results/audit.json",
        stamp="results/stamps/audit.stamp.json",
    log:
        "logs/audit.log",
    localrule: True
    params:
        settings=settings.audit(EXPERIMENT),
    script:
        "../../scripts/audit.py"


rule probe_models:
    """Ask the submitted model about made-up rows, to find which columns it relies on and how."""
    input:
        **DATASET,
        **per_model(RECIPES, model="results/models/{model}/model.zip"),
        leaderboard="results/leaderboard.csv",
    output:
        importance="results/plots/importance.json",
        stamp="results/stamps/probe_models.stamp.json",
    log:
        "logs/probe_models.log",
    localrule: True
    threads: workflow.cores
    params:
        settings=settings.probe_models(EXPERIMENT),
    script:
        "../../scripts/probe_models.py"


rule render:
    """Write the report, and the tables that `dvc plots` draws. The page shows lineage, so stamps are inputs too."""
    input:
        **only_if(DATA.test, clean_test_stamp="data/processed/clean_test.stamp.json"),
        **DATASET,
        **per_model(
            RECIPES,
            search="results/models/{model}/search.csv",
            chosen="results/models/{model}/chosen.json",
            out_of_fold="results/models/{model}/out_of_fold.parquet",
            metrics="results/models/{model}/metrics.json",
            judged="results/models/{model}/judged.parquet",
            notes="results/models/{model}/notes.json",
            search_stamp="results/models/{model}/search.stamp.json",
            refit_stamp="results/models/{model}/refit.stamp.json",
            evaluate_stamp="results/models/{model}/evaluate.stamp.json",
        ),
        **per_model(RECIPES if DATA.test else [], submit_stamp="results/models/{model}/submit.stamp.json"),
        **per_model(STAGED, staged="results/models/{model}/staged.csv"),
        survey="data/processed/survey.json",
        intake="data/processed/intake.json",
        leaderboard="results/leaderboard.csv",
        audit="results/audit.json",
        importance="results/plots/importance.json",
        ingest_stamp="data/processed/ingest.stamp.json",
        clean_stamp="data/processed/clean.stamp.json",
        split_stamp="data/processed/split.stamp.json",
        survey_stamp="data/processed/survey.stamp.json",
        leaderboard_stamp="results/stamps/leaderboard.stamp.json",
        probe_models_stamp="results/stamps/probe_models.stamp.json",
        submission_stamp="results/stamps/submission.stamp.json",
    output:
        **per_model(STAGED, staged="results/plots/staged/{model}.csv"),
        **per_model(
            RECIPES if HAS_CLASSES else [],
            roc="results/plots/roc/{model}.csv",
            confusion="results/plots/confusion/{model}.csv",
        ),
        **per_model([] if HAS_CLASSES else RECIPES, residuals="results/plots/residuals/{model}.csv"),
        report=report("results/report.html", category="Results"),
        stamp="results/stamps/render.stamp.json",
    log:
        "logs/render.log",
    localrule: True
    threads: workflow.cores
    params:
        settings=settings.render(EXPERIMENT),
    script:
        "../../scripts/render.py"
