"""Times each recipe's training and prediction, the reports and `evaluate`."""

from benchmarks.harness import Bench, command, header, python, row

# Those that get the larger inputs too: the others would take from five minutes to hours.
_QUICK = ("ngram", "svm", "lr", "rf", "cnn")
_FROM_PYTHON = "import irostereo, sys; irostereo.load(sys.argv[1]).predict(sys.argv[2])"


def every_recipe(bench: Bench) -> None:
    header("recipe", "train 180", "predict 1", "180", "180, Python", "180, `--report`", "1,800")
    one, some, many = map(bench.authors, (1, 180, 1800))
    for recipe in (*_QUICK, "invariant", "compact"):
        model = bench.fresh()
        report = ["--report", bench.fresh() / "report.html"]
        runs = [
            command("train", "-i", some, "-o", model, "--recipe", recipe),
            bench.predict(one, model)[0],
            bench.predict(some, model)[0],
            python("-c", _FROM_PYTHON, model, some),
            bench.predict(some, model, report)[0],
        ]
        largest = f"{bench.predict(many, model)[0].seconds:.1f}" if recipe in _QUICK else ""
        row(f"`{recipe}`", *(f"{run.seconds:.1f}" for run in runs), largest)

    header("`evaluate`, authors", "run")
    for count in (1, 180, 1800):
        authors, answers = bench.authors(count), bench.fresh()
        command("predict", "-i", authors, "-o", answers, "-m", "ngram")
        row(count, command("evaluate", "-p", answers, "-t", authors))
