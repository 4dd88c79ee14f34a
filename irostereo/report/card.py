"""Describes a model in Markdown, for its card and for the terminal."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from irostereo.data.measures import wilson_interval
from irostereo.data.problems import printable
from irostereo.progress import duration
from irostereo.saved.manifest import VALIDATIONS, Language, Manifest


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
    header = [_measure_name(part), *(f"fold {fold}" for fold in folds), "all"]
    return header, [
        [name, *(f"{row.folds[fold]:.4f}" for fold in folds), f"{row.overall:.4f}"]
        for name, row in rows
    ]


def score_title(lang: str, part: Language) -> str:
    return (
        f"Scores for {part.scores.authors} {lang} authors, {VALIDATIONS[part.scores.validation]}."
    )


def score_notes(part: Language) -> list[str]:
    scores = part.scores
    notes = [
        f"Accuracy for {column}: {with_interval(share, scores.authors)}"
        for column, share in scores.column_accuracy.items()
    ]
    notes.append(
        f"ROC-AUC {scores.auc:.4f}; expected calibration error {scores.calibration_error:.3f}"
    )
    for name, system in part.recipe.systems.items():
        notes += system.card_lines(part.systems[name])
        if system.refit:
            notes.append(f"After these scores, {name} was refitted on all {part.authors} authors")
    for at, column in enumerate(part.task.columns):
        if part.vote:
            weights = ", ".join(f"{name} {own[at]:.2f}" for name, own in part.vote.weights.items())
            notes.append(f"Fitted weights for {column}: {weights}")
    if part.early_exit:
        notes.append(
            f"With --early-exit, {part.early_exit.decided:.0%} of held-out authors are decided "
            f"early and {part.early_exit.same:.1%} get the full vote's label"
        )
    if part.adapted_to:
        whose = "the dev set" if part.adapted_to == "dev" else "a second set of authors"
        notes.append(f"The unlabelled text of {whose} took part in training")
    if part.shift_auc is not None:
        notes.append(
            f"The second set can be told from the training set with ROC-AUC {part.shift_auc:.2f} "
            "(0.5: alike; over about 0.6, cross-validation is likely to flatter the model)"
        )
    return notes


def length_rows(part: Language) -> tuple[list[str], list[list[str]]]:
    header = [
        "tweets read",
        *(str(length.tweets) for length in part.lengths[:-1]),
        f"all (median {part.lengths[-1].tweets})",
    ]
    return header, [[_measure_name(part), *(f"{length.score:.4f}" for length in part.lengths)]]


def _measure_name(part: Language) -> str:
    name = part.task.measure.replace("_f", "-F")
    return f"mean {name}" if len(part.task.columns) > 1 else name


def score_summary(lang: str, part: Language) -> str:
    notes = "\n".join(f"- {note}" for note in score_notes(part))
    return "\n\n".join([score_title(lang, part), notes, table(*score_rows(part))])


def escaped(text: str) -> str:
    """Labels and names are text: never Markdown, HTML or a terminal's control codes."""
    shown = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
    return re.sub(r"([\\`*\[\]<>|&~]|\b_|_\b)", r"\\\1", shown)


def _quoted(text: str) -> str:
    """A JSON string is a YAML string too."""
    return json.dumps(printable(text), ensure_ascii=False)


def describe(manifest: Manifest) -> str:
    """The whole model card: the Hugging Face hub's metadata, and the description."""
    encoders = sorted({reference.partition("@")[0] for reference in manifest.downloads()})
    dataset_id = re.sub(r"[^A-Za-z0-9_.-]", "-", manifest.dataset) or "unnamed"
    metadata = _render("card.yaml", manifest=manifest, encoders=encoders, dataset_id=dataset_id)
    return metadata + description(manifest)


def description(manifest: Manifest) -> str:
    return _render("card.md", manifest=manifest, score_summary=score_summary)


def _render(template: str, **values: object) -> str:
    import jinja2  # slow to import, and `evaluate` needs only the tables

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        escaped=escaped,
        quoted=_quoted,
        duration=duration,
        length_rows=length_rows,
        table=lambda rows: table(*rows),
    )
    return environment.get_template(template).render(values)
