"""A soft vote whose weights are fitted to held-out authors, for each label column.

Each member is calibrated, and then their log-probabilities are added. Unlike a mean of
probabilities, that lets members who agree be surer together than any is alone.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from irostereo.classical.calibration import calibrated, fit_temperature, softmax, to_logits
from irostereo.classical.log_linear import fit_weights
from irostereo.data.task import Task
from irostereo.saved.manifest import FittedVote
from irostereo.store import Array, Arrays

# It takes some hundreds of authors to move the weights far from the recipe's.
_PENALTY = 10.0


def _alike(task: Task) -> Iterator[tuple[Array, Array]]:
    """For each column, which classes agree on the columns before it, and which on it as well."""
    before = np.ones((len(task.classes),) * 2, dtype=bool)
    for values in np.array(task.classes).T:
        so_far = before & (values[:, None] == values[None, :])
        yield before, so_far
        before = so_far


def _evidence(ballots: Arrays, temperatures: Mapping[str, float], alike: Array) -> Array:
    """[authors, classes, members]: the log-probability of a class and those `alike` together."""
    shares = (calibrated(ballots[name], temperature) for name, temperature in temperatures.items())
    return np.stack([to_logits(member @ alike) for member in shares], axis=-1)


def fit_vote(task: Task, ballots: Arrays, truth: Array, voters: Mapping[str, float]) -> FittedVote:
    """`voters` has the recipe's weights, which the fit starts from and is drawn towards."""
    temperatures = {name: fit_temperature(to_logits(ballots[name]), truth) for name in voters}
    prior = np.array(list(voters.values())) / sum(voters.values())
    by_column = [
        fit_weights(
            _evidence(ballots, temperatures, so_far),
            truth,
            class_weights=task.class_weights(truth),
            prior=prior,
            penalty=_PENALTY,
            lowest=np.zeros(len(voters)),
            # A column is judged given the true values before it, and each value counts once.
            offset=np.where(before[truth], -np.log(so_far.sum(axis=0)), -np.inf),
        )
        for before, so_far in _alike(task)
    ]
    weights = dict(zip(voters, np.transpose(by_column).tolist(), strict=True))
    return FittedVote(temperatures=temperatures, weights=weights)


def pooled(vote: FittedVote, task: Task, ballots: Arrays) -> Array:
    """[authors, classes] probabilities: the product of each column's, given those before."""
    by_column = np.transpose([vote.weights[name] for name in vote.temperatures])
    shares = []
    for (before, so_far), weights in zip(_alike(task), by_column, strict=True):
        odds = softmax(_evidence(ballots, vote.temperatures, so_far) @ weights).clip(1e-300)
        shares.append(odds / (odds / so_far.sum(axis=0) @ before))
    return np.asarray(np.prod(shares, axis=0))
