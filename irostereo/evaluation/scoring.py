"""Scores answers against the truth, or some of a model's members on held-out authors."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from irostereo.data import measures
from irostereo.data.answers import read_answer, read_caveats
from irostereo.data.authors import log_choices
from irostereo.data.datasets import open_dataset
from irostereo.data.files import subfolders
from irostereo.data.label_columns import USUAL_NAMES, LabelColumns, Names
from irostereo.data.languages import named_language
from irostereo.data.options import NO_OPTIONS, TableOptions
from irostereo.data.pan import folder_language
from irostereo.data.problems import printable
from irostereo.data.task import unify_spelling
from irostereo.data.truth import Truth, find_truth, no_truth_error, read_truth, spelled_as
from irostereo.data.values import canonical_value
from irostereo.ensemble.held_out import HeldOut
from irostereo.ensemble.prediction import Options
from irostereo.ensemble.voting import Vote, choose_members, member_weights
from irostereo.errors import DataError
from irostereo.progress import log
from irostereo.saved.manifest import MANIFEST, read_manifest
from irostereo.store import Array

NO_ANSWER = "(none)"

Figures = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    """One language's true and given values, each [authors, columns]."""

    columns: Sequence[str]
    truth: Array
    answers: Array
    missing: Sequence[str] = ()
    unknown: Sequence[str] = ()


Run = dict[str, Outcome]
Truths = list[tuple[str | None, Truth]]
"""Each truth with its language, if it is for just one."""


def run_from_answers(output: Path, truths: Truths, columns: Names) -> Run:
    """As PAN's evaluator does: only `<lang>/` counts, and a missing author is wrong."""
    if not output.is_dir():
        raise DataError(f"{output}: no such folder")
    if (output / MANIFEST).exists() and not any(output.glob("*/*.xml")):
        raise DataError(
            f"{output}: is a model, not a folder of answers. Score its held-out votes with -m, "
            "or give the output of `irostereo predict`"
        )
    folders = {path.name: path for path in sorted(output.glob("[a-z][a-z]")) if path.is_dir()}
    if not folders:
        raise DataError(
            f"{output}: no language folder such as en/; PAN scores only OUTPUT/<lang>/<id>.xml"
        )
    for caveat in read_caveats(output):
        log.warning("%s: %s", output, caveat)
    answers = {lang: _read_answers(folder) for lang, folder in folders.items()}
    run = {}
    for lang, truth in truths:
        if lang is None:
            given = {key: answer for by_id in answers.values() for key, answer in by_id.items()}
        else:
            given = answers.get(lang, {})
        name = lang or "+".join(answers)
        if name in run:
            raise DataError(f"{truth.origin}: a second truth for {name}")
        run[name] = outcome_of(truth, given, columns)
    return run


def run_from_model(folder: Path, members: Sequence[str] | None, vote: Vote) -> Run:
    run = {}
    for lang, part in read_manifest(folder).languages.items():
        held_out = HeldOut.read(folder / lang)
        if Options(vote, members=members).is_calibrated:
            answers = held_out.answers(part.task, held_out.own_shares(part.recipe))
        else:
            voters = choose_members(member_weights(part.recipe), members)
            answers = part.recipe.for_plain_votes(part.task).decide(held_out.shares(voters, vote))
        classes = np.array(part.task.classes)
        run[lang] = Outcome(part.task.columns, classes[held_out.truth], classes[answers])
    return run


def figures(run: Run, other: Run | None = None) -> Figures:
    """Everything that `evaluate --json` prints. `other` is a second run on the same authors."""
    languages: Figures = {}
    # By place, as runs name a truth without a language after the folders that they have.
    others = list(other.values()) if other else [None] * len(run)
    for (lang, outcome), second in zip(run.items(), others, strict=True):
        columns = {}
        for at, name in enumerate(outcome.columns):
            truth, answers = outcome.truth[:, at], outcome.answers[:, at]
            columns[name] = _column_figures(truth, answers)
            if second:
                columns[name]["against"] = _comparison(truth, answers, second, at)
        languages[lang] = {
            "authors": len(outcome.truth),
            "missing": list(outcome.missing),
            "unknown": list(outcome.unknown),
            "columns": columns,
        }
    cells = [column for part in languages.values() for column in part["columns"].values()]
    means = {key: float(np.mean([cell[key] for cell in cells])) for key in ("accuracy", "macro_f1")}
    return {**means, "languages": languages}


def prototext(result: Figures) -> str:
    """TIRA's evaluation.prototext. Keys name the language only where there are several."""
    languages = result["languages"]
    values = {
        f"{lang}_{name}" if len(languages) > 1 else name: column["accuracy"]
        for lang, part in languages.items()
        for name, column in part["columns"].items()
    }
    if len(values) > 1:
        values["mean"] = result["accuracy"]
    return "".join(
        f'measure{{\n  key:"{key}"\n  value:"{value:.4f}"\n}}\n' for key, value in values.items()
    )


def _column_figures(truth: Array, answers: Array) -> Figures:
    accuracy = measures.accuracy(truth, answers)
    labels = np.unique(truth).tolist()
    given = labels + sorted(set(answers.tolist()) - set(labels))
    return {
        "accuracy": accuracy,
        "interval": measures.wilson_interval(accuracy, len(truth)),
        "macro_f1": measures.macro_f1(truth, answers),
        "classes": {label: vars(measures.class_figures(truth, answers, label)) for label in labels},
        "confusion": {
            label: {value: int(np.sum(answers[truth == label] == value)) for value in given}
            for label in labels
        },
    }


def _comparison(truth: Array, answers: Array, other: Outcome, column: int) -> Figures:
    """Over all authors, and over those that both runs answered."""
    others = other.answers[:, column]
    both = (answers != NO_ANSWER) & (others != NO_ANSWER)
    shared = _mcnemar(truth[both], answers[both], others[both])
    return {
        "accuracy": measures.accuracy(truth, others),
        **_mcnemar(truth, answers, others),
        "missing": list(other.missing),
        "answered_by_both": {"authors": int(both.sum()), **shared},
    }


def _mcnemar(truth: Array, answers: Array, others: Array) -> Figures:
    only_this = int(np.sum((answers == truth) & (others != truth)))
    only_other = int(np.sum((answers != truth) & (others == truth)))
    return {
        "only_this_right": only_this,
        "only_other_right": only_other,
        "p_value": measures.mcnemar_p(only_this, only_other),
    }


def read_truths(path: Path, options: TableOptions = NO_OPTIONS) -> Truths:
    """The truth alone will do: a test set's authors need not be at hand."""
    if path.is_file() and path.suffix.lower() == ".txt" and options == NO_OPTIONS:
        lang = named_language(path.stem) or folder_language(path.parent)
        return [(lang, Truth(str(path), read_truth(path)))]
    found: dict[str | None, Truth | None] = {}
    if path.is_dir():
        found = {
            lang: Truth(str(file), read_truth(file))
            for file in path.glob("??.txt")
            if (lang := named_language(file.stem))
        }
        found |= {
            lang: truth
            for folder in subfolders(path)
            if (lang := folder_language(folder)) and (truth := find_truth(folder))
        }
        if not found:
            found = {folder_language(path): find_truth(path)}
    if not any(found.values()):
        groups = open_dataset(path, options, labels_suffice=True)
        log_choices(groups)
        found = {group.lang: group.truth() for group in groups}
        if not any(found.values()):
            raise no_truth_error(str(path), groups[0].columns)
    return [(lang, truth) for lang in sorted(found, key=str) if (truth := found[lang])]


def _read_answers(folder: Path) -> dict[str, dict[str, str]]:
    answers: dict[str, dict[str, str]] = {}
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.suffix.lower() != ".xml":
            raise DataError(
                f"{path}: not an answer; PAN's evaluator miscounts or crashes on it, so remove it"
            )
        answer = read_answer(path)
        if answers.setdefault(answer["id"], answer) is not answer:
            raise DataError(f"{path}: a second answer for {printable(answer['id'])}")
    return answers


def outcome_of(truth: Truth, given: dict[str, dict[str, str]], names: Names) -> Outcome:
    labels = spelled_as(truth.labels, set(given))
    true_rows = unify_spelling(list(labels.values()))
    if names == "auto" and len(true_rows[0]) == len(USUAL_NAMES):
        # A saved model may give any two columns these names.
        attributes = dict.fromkeys(name for answer in given.values() for name in answer)
        names = USUAL_NAMES if tuple(attributes) == ("id", "lang", *USUAL_NAMES) else names
    chosen = LabelColumns.choose(true_rows, names, truth.origin)
    columns, true_rows = chosen.names, list(map(chosen.pick, true_rows))
    for column in columns:
        if given and not any(column in answer for answer in given.values()):
            raise DataError(
                f"{truth.origin}: no answer has {column!r}; name the label columns with --columns"
            )
    spelling = {(at, value.casefold()): value for row in true_rows for at, value in enumerate(row)}
    rows = [[given.get(key, {}).get(column, NO_ANSWER) for column in columns] for key in labels]
    answers = [
        [spelling.get((at, value.casefold()), value) for at, value in enumerate(values)]
        for values in (map(canonical_value, row) for row in rows)
    ]
    missing, unknown = sorted(labels.keys() - given.keys()), sorted(given.keys() - labels.keys())
    return Outcome(columns, np.array(true_rows), np.array(answers), missing, unknown)
