"""The `stagewise` command. Each subcommand imports what it needs, so that the others start quickly."""

import argparse
import gc
import json
import signal
import sys
from importlib import metadata
from pathlib import Path

from stagewise.core.errors import StagewiseError, describe
from stagewise.core.tasks import EFFORTS

EXAMPLES = ("titanic", "blobs")
MODEL_HELP = "a model of this project, or an exported file; by default the model of results/submission.csv"


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="stagewise", description="Tuned ensembles, an honest report and traceable submissions."
    )
    root.add_argument("--version", action="version", version=metadata.version("stagewise"))
    commands = root.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="make a project for your table, or for an example")
    init.set_defaults(command=_init)
    init.add_argument("folder", metavar="DIR", type=Path)
    table = init.add_mutually_exclusive_group(required=True)
    table.add_argument("--example", choices=EXAMPLES)
    table.add_argument("--train", metavar="FILE", type=Path, help="the labelled table")
    init.add_argument("--test", metavar="FILE", type=Path, help="the table to predict")
    init.add_argument("--target", metavar="COLUMN", help="the column to predict")
    init.add_argument("--id", metavar="COLUMN", help="the column that names each row")
    init.add_argument(
        "--metric", metavar="NAME", help="such as accuracy, roc_auc, log_loss, f1, rmse, rmsle, mae or r2"
    )
    init.add_argument("--task", choices=("classification", "regression"), help="inferred by default")
    init.add_argument("--effort", choices=EFFORTS, help="how many models to write into params.yaml (default: standard)")
    init.add_argument("--sample-submission", metavar="FILE", type=Path, help="copy this file's header and form")
    init.add_argument("--weight", metavar="COLUMN", help="a column of row weights")
    init.add_argument("--positive", metavar="LABEL", help="of two classes; by default the yes-like, or else the rarer")
    split = init.add_argument_group(
        "splitting, which by default mirrors how the test file differs"
    ).add_mutually_exclusive_group()
    split.add_argument("--group", metavar="COLUMN", help="keep rows that share its value on one side of every split")
    split.add_argument("--time", metavar="COLUMN", help="score only rows later than those trained on")
    split.add_argument("--random-split", action="store_const", const=True, help="take the rows to be unrelated")
    read = init.add_argument_group("reading, where what is detected is wrong or ambiguous")
    read.add_argument("--encoding")
    read.add_argument("--separator")
    read.add_argument("--header-row", metavar="N", type=int)
    read.add_argument("--sheet")
    read.add_argument("--decimal", choices=(".", ","), metavar="MARK")
    read.add_argument("--day-first", action=argparse.BooleanOptionalAction)
    read.add_argument("--gap", dest="gaps", metavar="WORD", action="append", help="a spelling of a missing value")

    rows_to_csv = argparse.ArgumentParser(add_help=False)
    rows_to_csv.add_argument("file", metavar="FILE", type=Path)
    rows_to_csv.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help="the CSV file to write")
    rows_to_csv.add_argument("--model", metavar="NAME", help=MODEL_HELP)

    predict = commands.add_parser("predict", parents=[rows_to_csv], help="predict new rows")
    predict.set_defaults(command=_predict)
    predict.add_argument("--interval", metavar="COVERAGE", type=float, help="add lower and upper to a regression")
    form = predict.add_mutually_exclusive_group()
    form.add_argument("--probabilities", action="store_const", const=True, help="write a column per class")
    form.add_argument("--labels", dest="probabilities", action="store_const", const=False, help="write labels")

    explain = commands.add_parser("explain", parents=[rows_to_csv], help="split each prediction among the columns")
    explain.set_defaults(command=_explain)
    explain.add_argument(
        "--label", help="the class whose probability is explained; by default the positive, or each row's likeliest"
    )

    export = commands.add_parser("export", help="write one file that predicts without the project")
    export.set_defaults(command=_export)
    export.add_argument("-o", "--output", metavar="OUT", type=Path, required=True, help="the .zip file to write")
    export.add_argument("--model", metavar="NAME", help=MODEL_HELP)

    evaluate = commands.add_parser("evaluate", help="score a labelled file, or compare two models on it")
    evaluate.set_defaults(command=_evaluate)
    evaluate.add_argument("file", metavar="FILE", type=Path)
    evaluate.add_argument("--model", metavar="NAME", action="append", help=f"{MODEL_HELP}. Give it twice to compare")

    trace = commands.add_parser("trace", help="show what a result was made from; exit 1 if it is stale or altered")
    trace.set_defaults(command=_trace)
    trace.add_argument("file", metavar="FILE", type=Path)
    trace.add_argument("--full", action="store_true", help="show every step's params, hashes and code")
    trace.add_argument("--json", action="store_true", help="print all of it for programs")

    upgrade = commands.add_parser("upgrade", help="update the files that an earlier init wrote, keeping your edits")
    upgrade.set_defaults(command=_upgrade)
    return root


def main() -> int:
    arguments = parser().parse_args()
    gc.set_threshold(50_000)  # at the default, collecting takes a fifth of the time of the imports
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        return arguments.command(arguments)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (StagewiseError, OSError, MemoryError) as error:
        print(f"Error: {describe(error)}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:  # in an environment made for an exported model
        print(
            f"Error: this needs {error.name}, which is not installed. Install it, or Stagewise with all its packages.",
            file=sys.stderr,
        )
        return 2
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _init(arguments: argparse.Namespace) -> int:
    from stagewise.setup.project import init_example, init_table
    from stagewise.setup.request import Request

    given = {
        name: value
        for name, value in vars(arguments).items()
        if value is not None and name not in ("command", "folder")
    }
    if example := given.pop("example", None):
        if given:
            raise StagewiseError(
                f"An example keeps its published set-up. Leave out --{next(iter(given)).replace('_', '-')}."
            )
        notes = init_example(arguments.folder, example)
    else:
        notes = init_table(arguments.folder, Request.of(given))
    print("\n".join(notes))
    return 0


def _predict(arguments: argparse.Namespace) -> int:
    from stagewise.predict import named_model, predict_file

    model = named_model(arguments.model)
    rows, notes = predict_file(
        model, arguments.file, arguments.output, probabilities=arguments.probabilities, interval=arguments.interval
    )
    print(*notes, f"Wrote {rows:,} predictions of {model.card.model} to {arguments.output}.", sep="\n", file=sys.stderr)
    return 0


def _explain(arguments: argparse.Namespace) -> int:
    from stagewise.predict import explain_file, named_model

    notes = explain_file(named_model(arguments.model), arguments.file, arguments.output, label=arguments.label)
    print(*notes, sep="\n", file=sys.stderr)
    return 0


def _export(arguments: argparse.Namespace) -> int:
    from stagewise.predict import export_model, named_model

    export_model(model := named_model(arguments.model), arguments.output)
    print(f"Wrote {model.card.model} to {arguments.output} ({arguments.output.stat().st_size / 1e6:.1f} MB).")
    return 0


def _evaluate(arguments: argparse.Namespace) -> int:
    from stagewise.model.scoring import Scored, difference_table, score_table
    from stagewise.predict import named_model

    names = arguments.model or [None]
    if len(names) > 2:
        raise StagewiseError("evaluate compares two models at a time. Give --model at most twice.")
    scored = [Scored.of(named_model(name), arguments.file) for name in names]
    titles = [name or each.model.card.model for name, each in zip(names, scored)]
    tables = [score_table(each, title) for each, title in zip(scored, titles)]
    if len(scored) == 2:
        tables.append(difference_table(scored[0], scored[1], titles))
    notes = dict.fromkeys(note for each in scored for note in each.notes)
    print(*("\n".join(lines) for lines in (*tables, notes) if lines), sep="\n\n")
    return 0


def _trace(arguments: argparse.Namespace) -> int:
    from pydantic_core import to_jsonable_python

    from stagewise.model.card import card_lines, is_export, read_card

    if is_export(arguments.file):
        card = read_card(arguments.file)
        print(card.model_dump_json(indent=1) if arguments.json else "\n".join(card_lines(card, full=arguments.full)))
        return 0

    from stagewise import workflow
    from stagewise.engine.adapter.parsing import read_graph
    from stagewise.provenance.trace import trace
    from stagewise.provenance.trace_text import lines

    found = trace(arguments.file, read_graph(workflow.path(), arguments.file))
    print(
        json.dumps(to_jsonable_python(found), indent=1)
        if arguments.json
        else "\n".join(lines(found, full=arguments.full))
    )
    return 0 if found.status in ("current", "raw") else 1


def _upgrade(arguments: argparse.Namespace) -> int:
    from stagewise.setup.upgrade import upgrade

    changed = list(upgrade())
    print(f"Updated {', '.join(changed)}. Run `snakemake`, then commit." if changed else "The project is up to date.")
    return 0
