"""Describes a model in Markdown, for its card and for the terminal."""

from collections.abc import Sequence

from irostereo.manifest import VALIDATIONS, Language, Manifest
from irostereo.pan.measures import wilson_interval
from irostereo.progress import duration

_USE = """## Use and limits

This model is for research. It reflects the topics, time and platform of the corpus that it was
trained on, and how that corpus was labelled. Its answer is a statistical guess about some text,
and no verdict on a person."""


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = (header, ["-" * width for width in widths], *rows)
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def with_interval(share: float, count: int) -> str:
    low, high = wilson_interval(share, count)
    return f"{share:.4f} (95% interval {low:.3f} to {high:.3f})"


def score_rows(part: Language) -> tuple[list[str], list[list[str]]]:
    """The header and rows of the table of scores by member and fold."""
    scores = part.scores
    rows = [
        *scores.members.items(),
        ("soft vote", scores.ensemble),
        ("hard vote", scores.hard_vote),
    ]
    folds = range(part.folds if part.folds > 1 else 0)
    header = [part.task.measure.replace("_f", "-F"), *(f"fold {fold}" for fold in folds), "all"]
    return header, [
        [name, *(f"{row.folds[fold]:.4f}" for fold in folds), f"{row.overall:.4f}"]
        for name, row in rows
    ]


def score_summary(lang: str, part: Language) -> str:
    scores = part.scores
    lines = [
        f"- Accuracy for {column}: {with_interval(share, scores.authors)}"
        for column, share in scores.column_accuracy.items()
    ]
    lines.append(
        f"- ROC-AUC {scores.auc:.4f}; expected calibration error {scores.calibration_error:.3f}"
    )
    for facts in part.systems.values():
        if "external_test_f1" in facts:
            lines.append(
                f"- Pre-trained model on the external test set: F1 {facts['external_test_f1']}, "
                f"accuracy {facts['external_test_accuracy']}"
            )
    title = f"Scores for {scores.authors} {lang} authors, {VALIDATIONS[scores.validation]}."
    return "\n\n".join([title, table(*score_rows(part)), "\n".join(lines)])


def describe(manifest: Manifest) -> str:
    sections = [
        f"# {manifest.recipe}",
        f"Trained on {manifest.dataset} with:",
        f"    {manifest.command}",
    ]
    for lang, part in manifest.languages.items():
        task = part.task
        lines = [
            f"- Answers {' and '.join(task.columns)}: {', '.join(task.class_names)}",
            f"- {part.authors} authors with a median of {part.median_tweets} "
            f"{'masked' if part.masked else 'raw'} tweets; seed {part.recipe.seed}; "
            f"trained in {duration(sum(part.seconds.values()))}",
        ]
        for name, system in part.recipe.systems.items():
            members = ", ".join(
                f"{member} ({weight:g})" for member, weight in system.members.items()
            )
            encoder = (
                f" on {facts['encoder']}" if "encoder" in (facts := part.systems[name]) else ""
            )
            several = f"; members and weights: {members}" if "model" not in system.members else ""
            lines.append(f"- System {name}{encoder}, weight {system.weight:g}{several}")
        sections += [f"## Language {lang}", "\n".join(lines), score_summary(lang, part)]
    return "\n\n".join([*sections, _USE]) + "\n"
