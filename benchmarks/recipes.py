"""Times each recipe's training and prediction, the reports and `evaluate`."""

from benchmarks.harness import Bench, command, header, python, row

# Only these get every input: the others would add half an hour.
_QUICK = ("ngram", "svm", "lr", "rf", "cnn")
_COLUMNS = ("train 180", "predict 1", "1, Python", "180", "180, Python", "180, `--report`", "1,800")
_FROM_PYTHON = "import irostereo, sys; irostereo.load(sys.argv[1]).predict(sys.argv[2])"


def every_recipe(bench: Bench) -> None:
    header("recipe", *_COLUMNS)
    one, some, many = map(bench.authors, (1, 180, 1800))
    for recipe in (*_QUICK, "invariant", "compact"):
        model = bench.fresh()
        runs = [
            command("train", "-i", some, "-o", model, "--recipe", recipe),
            bench.predict(one, model)[0],
            python("-c", _FROM_PYTHON, model, one),
            bench.predict(some, model)[0],
        ]
        if recipe in _QUICK:
            runs += [
                python("-c", _FROM_PYTHON, model, some),
                bench.predict(some, model, ["--report", bench.fresh() / "report.html"])[0],
                bench.predict(many, model)[0],
            ]
        cells = [f"{run.seconds:.1f}" for run in runs]
        row(f"`{recipe}`", *cells, *[""] * (len(_COLUMNS) - len(cells)))

    header("`evaluate`, authors", "run")
    for count in (1, 180, 1800):
        authors, answers = bench.authors(count), bench.fresh()
        command("predict", "-i", authors, "-o", answers, "-m", "ngram")
        row(count, command("evaluate", "-p", answers, "-t", authors))
