# Each learner gets rules of its own, such as search_adaboost, which wildcards could not name.
for model in LEARNERS:
    shard_marker = f".stagewise/run/shards/{model}/{{scatteritem}}"
    shards = gather.shards(shard_marker)
    is_sharded = len(shards) > 1 and RESOURCES.is_large_search(model)

    if is_sharded:

        rule:
            """Score one share of a large search's candidates on a cluster, into the score cache."""
            name:
                f"shard_{model}"
            input:
                **DATASET,
                first=STAGEWISE.wait_for(CHECKED_FIRST, if_stale=f"search_{model}"),
            output:
                touch(shard_marker),
            log:
                f"logs/shard_{model}-{{scatteritem}}.log",
            threads: RESOURCES.search_threads
            resources:
                mem_mb=RESOURCES.memory,
            params:
                settings=settings.search(EXPERIMENT, model),
            script:
                "../../scripts/shard.py"

    rule:
        """Score every candidate on the folds, and keep the best one's out-of-fold predictions."""
        name:
            f"search_{model}"
        input:
            **DATASET,
            first=STAGEWISE.wait_for(CHECKED_FIRST, if_stale=f"search_{model}"),
            shards=STAGEWISE.wait_for(shards if is_sharded else []),
        output:
            search=f"results/models/{model}/search.csv",
            chosen=f"results/models/{model}/chosen.json",
            out_of_fold=f"results/models/{model}/out_of_fold.parquet",
            stamp=f"results/models/{model}/search.stamp.json",
        log:
            f"logs/search_{model}.log",
        priority: 1
        threads: RESOURCES.search_threads
        resources:
            mem_mb=RESOURCES.memory,
        params:
            settings=settings.search(EXPERIMENT, model),
        script:
            "../../scripts/search.py"

    rule:
        """Fit the chosen candidate on every labelled row, and save it."""
        name:
            f"refit_{model}"
        input:
            **DATASET,
            **only_if(not HAS_CLASSES, out_of_fold=f"results/models/{model}/out_of_fold.parquet"),  # for intervals
            chosen=f"results/models/{model}/chosen.json",
        output:
            model=f"results/models/{model}/model.zip",
            full=f"results/models/{model}/full.parquet",
            stamp=f"results/models/{model}/refit.stamp.json",
        log:
            f"logs/refit_{model}.log",
        localrule: RESOURCES.table_is_small
        resources:
            mem_mb=RESOURCES.memory,
        params:
            settings=settings.refit(EXPERIMENT, model),
        script:
            "../../scripts/refit.py"

    rule:
        """Fit the chosen candidate without the holdout, and score it there, stage by stage."""
        name:
            f"evaluate_{model}"
        input:
            **DATASET,
            chosen=f"results/models/{model}/chosen.json",
            out_of_fold=f"results/models/{model}/out_of_fold.parquet",
            full=f"results/models/{model}/full.parquet",
            survey="data/processed/survey.json",
        output:
            **only_if(HAS_CLASSES, per_class=f"results/models/{model}/per_class.csv"),
            **only_if(
                model in STAGED,
                staged=f"results/models/{model}/staged.csv",
                staged_plot=report(
                    f"results/models/{model}/staged.png", category="Staged curves", labels={"model": model}
                ),
            ),
            metrics=f"results/models/{model}/metrics.json",
            judged=f"results/models/{model}/judged.parquet",
            notes=f"results/models/{model}/notes.json",
            stamp=f"results/models/{model}/evaluate.stamp.json",
        log:
            f"logs/evaluate_{model}.log",
        localrule: RESOURCES.table_is_small
        resources:
            mem_mb=RESOURCES.memory,
        params:
            settings=settings.evaluate(EXPERIMENT, model),
        script:
            "../../scripts/evaluate.py"

    if DATA.test:

        rule:
            """Predict the test file with the saved model."""
            name:
                f"submit_{model}"
            input:
                test="data/processed/test.parquet",
                model=f"results/models/{model}/model.zip",
            output:
                test=f"results/models/{model}/test.parquet",
                submission=f"results/models/{model}/submission.csv",
                stamp=f"results/models/{model}/submit.stamp.json",
            log:
                f"logs/submit_{model}.log",
            localrule: RESOURCES.table_is_small
            resources:
                mem_mb=RESOURCES.memory,
            params:
                settings=settings.submit(EXPERIMENT, model),
            script:
                "../../scripts/submit.py"
