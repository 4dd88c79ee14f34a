"""The figures and wording behind the reports, without a browser."""

import html
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from irostereo.data.task import Task
from irostereo.report.labels import choices, in_words
from irostereo.report.plots import Axis
from irostereo.report.prediction_page import readable
from irostereo.report.training_page import comparisons


def task_of(classes):
    columns = ("first", "second", "third")[: len(classes[0])]
    return Task(columns=columns, classes=tuple(sorted(classes)), measure="accuracy")


TASKS = st.lists(st.tuples(*[st.sampled_from("abc")] * 3), min_size=2, unique=True).map(task_of)


@given(TASKS, st.randoms())
def test_columns_multiply_to_the_class_and_lead_with_the_answer(task, rng):
    shares = np.array([rng.uniform(0.01, 1) for _ in task.classes])
    shares /= shares.sum()
    (winner,) = task.decide(shares[None])
    taken = choices(task, task.classes[winner], dict(zip(task.class_names, shares, strict=True)))
    columns = [[share for _, share in step.probabilities] for step in taken]
    assert math.prod(column[0] for column in columns) == pytest.approx(shares[winner], abs=1e-5)
    for column in columns:
        assert (column[0], sum(column)) == (max(column), pytest.approx(1, abs=1e-5))


@given(TASKS)
def test_no_two_classes_read_alike(task):
    assert len({in_words(task, label) for label in task.classes}) == len(task.classes)


@given(st.floats(0, 100), st.sampled_from([0, 1e-3, 0.3, 1, 7, 199, 1e5]), st.sampled_from([0, 1]))
def test_an_axis_holds_its_values_with_a_few_distinct_ticks(low, span, least_step):
    axis = Axis.covering("", low, low + span, least_step)
    assert 0 <= axis.place(low, 100) <= axis.place(low + span, 100) <= 100
    assert 2 <= len(set(map(axis.label, axis.ticks))) == len(axis.ticks) <= 7


@given(st.text(st.sampled_from("&<>\"'#;ampltx39 "), max_size=40))
def test_a_tweet_is_unescaped_exactly_once(text):
    assert readable(html.escape(text)) == text


def test_links_are_not_unescaped_and_long_tweets_are_cut():
    assert readable("a.org/?x=1&copy=2&notes;") == "a.org/?x=1&copy=2&notes;"
    assert readable("&amp;" * 601) == "&" * 600 + " […]"


@pytest.mark.parametrize(
    ("classes", "rows"),
    [
        (["a", "b"], [("first", "")]),
        (["bb", "hf", "hm"], [("first", ""), ("second", ""), ("second", "h")]),
        (["f1", "f2", "m1", "m2"], [("first", ""), ("second", ""), ("first and second", "")]),
        (["fx", "mx"], [("first", "")]),
    ],
)
def test_the_summary_has_no_row_that_repeats_or_cannot_be_wrong(classes, rows):
    truth = np.arange(len(classes))
    found = comparisons(task_of(list(map(tuple, classes))), truth, truth)
    assert [(row.name, row.among) for row in found] == rows
