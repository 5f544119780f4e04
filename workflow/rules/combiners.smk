# A combiner reads what its members predicted, and fits none of them again.
for model in COMBINERS:
    members = RECIPES[model].members

    rule:
        """Score each way of combining on folds that it was not fitted on."""
        name:
            f"search_{model}"
        input:
            **DATASET,
            **per_model(members, out_of_fold="results/models/{model}/out_of_fold.parquet"),
            first=STAGEWISE.wait_for(CHECKED_FIRST, if_stale=f"search_{model}"),
        output:
            search=f"results/models/{model}/search.csv",
            chosen=f"results/models/{model}/chosen.json",
            out_of_fold=f"results/models/{model}/out_of_fold.parquet",
            stamp=f"results/models/{model}/search.stamp.json",
        log:
            f"logs/search_{model}.log",
        priority: 1
        localrule: True
        params:
            settings=settings.search(EXPERIMENT, model),
        script:
            "../../scripts/search_combiner.py"

    rule:
        """Fit the combiner on all of its members' out-of-fold predictions, and save it."""
        name:
            f"refit_{model}"
        input:
            **DATASET,
            **per_model(
                members,
                out_of_fold="results/models/{model}/out_of_fold.parquet",
                full="results/models/{model}/full.parquet",
            ),
            **only_if(not HAS_CLASSES, out_of_fold=f"results/models/{model}/out_of_fold.parquet"),  # for intervals
            chosen=f"results/models/{model}/chosen.json",
        output:
            model=f"results/models/{model}/model.zip",
            full=f"results/models/{model}/full.parquet",
            stamp=f"results/models/{model}/refit.stamp.json",
        log:
            f"logs/refit_{model}.log",
        localrule: True
        params:
            settings=settings.refit(EXPERIMENT, model),
        script:
            "../../scripts/refit_combiner.py"

    rule:
        """Combine the members' holdout predictions, and score them."""
        name:
            f"evaluate_{model}"
        input:
            **DATASET,
            **per_model(
                members,
                out_of_fold="results/models/{model}/out_of_fold.parquet",
                judged="results/models/{model}/judged.parquet",
            ),
            chosen=f"results/models/{model}/chosen.json",
            out_of_fold=f"results/models/{model}/out_of_fold.parquet",
            full=f"results/models/{model}/full.parquet",
        output:
            **only_if(HAS_CLASSES, per_class=f"results/models/{model}/per_class.csv"),
            metrics=f"results/models/{model}/metrics.json",
            judged=f"results/models/{model}/judged.parquet",
            notes=f"results/models/{model}/notes.json",
            stamp=f"results/models/{model}/evaluate.stamp.json",
        log:
            f"logs/evaluate_{model}.log",
        localrule: True
        params:
            settings=settings.evaluate(EXPERIMENT, model),
        script:
            "../../scripts/evaluate_combiner.py"

    if DATA.test:

        rule:
            """Combine the members' predictions of the test file."""
            name:
                f"submit_{model}"
            input:
                **per_model(members, test="results/models/{model}/test.parquet"),
                test="data/processed/test.parquet",
                model=f"results/models/{model}/model.zip",
            output:
                test=f"results/models/{model}/test.parquet",
                submission=f"results/models/{model}/submission.csv",
                stamp=f"results/models/{model}/submit.stamp.json",
            log:
                f"logs/submit_{model}.log",
            localrule: True
            params:
                settings=settings.submit(EXPERIMENT, model),
            script:
                "../../scripts/submit.py"
