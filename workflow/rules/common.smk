DATA = EXPERIMENT.params.data
RECIPES = {model: entry.recipe for model, entry in EXPERIMENT.entries.items()}
LEARNERS = [model for model, recipe in RECIPES.items() if not recipe.traits.combiner]
COMBINERS = [model for model, recipe in RECIPES.items() if recipe.traits.combiner]
STAGED = [model for model, recipe in RECIPES.items() if recipe.traits.staged]
HAS_CLASSES = EXPERIMENT.task == "classification"

# The labelled rows as every model reads them.
DATASET = {
    "train": "data/processed/train.parquet",
    "schema": "data/processed/schema.json",
    "split": "data/processed/split.parquet",
}
# A search waits for these, so that a mistake in the test file or in the report's options shows before it.
CHECKED_FIRST = ["data/processed/survey.json", *(["data/processed/test.parquet"] if DATA.test else [])]


def per_model(models, **files):
    """Name each of these files of each model, as `MODEL/NAME`."""
    return {f"{model}/{name}": path.format(model=model) for model in models for name, path in files.items()}


def only_if(condition, **files):
    return files if condition else {}
