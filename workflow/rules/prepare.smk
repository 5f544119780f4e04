rule ingest:
    """Read the training file into typed columns, and leave out rows with no target."""
    input:
        **{f"extra_{number}": path for number, path in enumerate(DATA.extra or [])},
        train=DATA.train,
    output:
        table="data/processed/table.parquet",
        columns="data/processed/columns.json",
        intake="data/processed/intake.json",
        stamp="data/processed/ingest.stamp.json",
    log:
        "logs/ingest.log",
    localrule: True
    threads: workflow.cores
    params:
        settings=settings.ingest(EXPERIMENT),
    script:
        "../../scripts/ingest.py"


rule clean:
    """Turn typed columns into features, with those of the user's function, and note how in the schema."""
    input:
        table="data/processed/table.parquet",
        columns="data/processed/columns.json",
    output:
        train="data/processed/train.parquet",
        schema="data/processed/schema.json",
        stamp="data/processed/clean.stamp.json",
    log:
        "logs/clean.log",
    localrule: True
    threads: workflow.cores
    params:
        settings=settings.clean(EXPERIMENT),
    script:
        "../../scripts/clean.py"


if DATA.test:

    rule clean_test:
        """Turn the test file into the same features, by the training file's schema."""
        input:
            test=DATA.test,
            schema="data/processed/schema.json",
        output:
            test="data/processed/test.parquet",
            stamp="data/processed/clean_test.stamp.json",
        log:
            "logs/clean_test.log",
        localrule: True
        params:
            settings=settings.clean_test(EXPERIMENT),
        script:
            "../../scripts/clean_test.py"


rule split:
    """Draw the holdout and the folds."""
    input:
        train="data/processed/train.parquet",
        schema="data/processed/schema.json",
    output:
        split="data/processed/split.parquet",
        stamp="data/processed/split.stamp.json",
    log:
        "logs/split.log",
    localrule: True
    params:
        settings=settings.split(EXPERIMENT),
    script:
        "../../scripts/split.py"


rule survey:
    """Score a stump as the baseline, and choose the plane of the decision regions."""
    input:
        **DATASET,
    output:
        survey="data/processed/survey.json",
        stamp="data/processed/survey.stamp.json",
    log:
        "logs/survey.log",
    localrule: True
    params:
        settings=settings.survey(EXPERIMENT),
    script:
        "../../scripts/survey.py"
