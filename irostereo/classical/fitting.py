"""Fits scikit-learn classifiers and exports them as the arrays that `classifiers` runs."""

from functools import cache
from typing import Any

import joblib
import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel
from sklearn.model_selection import (
    GridSearchCV,
    ParameterGrid,
    RandomizedSearchCV,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from irostereo.classical.calibration import fit_temperature
from irostereo.classical.classifiers import class_probabilities
from irostereo.classical.privacy import without_support_vectors
from irostereo.data.task import Task
from irostereo.store import Array, Arrays

_SVM_GRID = [
    {"kernel": ["linear"], "C": [0.1, 1, 10, 100]},
    {"kernel": ["rbf"], "C": [1, 10, 100], "gamma": [0.1, 1]},
]
_LR_GRID = {"C": [0.1, 1, 10, 100, 1000]}
_FOREST_SPACE = {
    "n_estimators": [100, 200, 400],
    "max_depth": [5, 10, 20, None],
    "min_samples_leaf": [1, 2, 4],
    "max_features": ["sqrt", 0.1],
}


def _in_threads() -> Any:
    """The solvers release the GIL, and processes would need shared memory."""
    return joblib.parallel_config(backend="threading")


def _per_class(values: Array) -> Array:
    """scikit-learn gives two classes one column, the second's; the first's is then zero."""
    values = values.reshape(len(values), -1)
    return np.pad(values, ((0, 0), (1, 0))) if values.shape[1] == 1 else values


def export_linear(fitted: Any) -> Arrays:
    return {"weights": _per_class(fitted.coef_.T), "bias": _per_class(fitted.intercept_[None])[0]}


def export_svm(fitted: OneVsRestClassifier, features: Array, temperature: float) -> Arrays:
    machines = fitted.estimators_
    duals = np.zeros((len(features), len(machines)))
    for column, machine in enumerate(machines):
        duals[machine.support_, column] = machine.dual_coef_[0]
    duals = _per_class(duals) / temperature
    bias = _per_class(np.array([[machine.intercept_[0] for machine in machines]]))[0] / temperature
    if machines[0].kernel == "linear":
        return {"weights": features.T @ duals, "bias": bias}
    used = duals.any(axis=1)
    return {
        "weights": duals[used],
        "bias": bias,
        "support": features[used],
        "gamma": np.array([machines[0].gamma]),
    }


def export_forest(fitted: RandomForestClassifier) -> Arrays:
    trees = [estimator.tree_ for estimator in fitted.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])

    def children(side: str) -> Array:
        own = [
            np.where(tree.feature < 0, np.arange(tree.node_count), getattr(tree, side))
            for tree in trees
        ]
        return np.concatenate([nodes + root for nodes, root in zip(own, roots, strict=True)])

    return {
        "roots": roots,
        "left": children("children_left"),
        "right": children("children_right"),
        "feature": np.concatenate([np.maximum(tree.feature, 0) for tree in trees]),
        "threshold": np.concatenate([tree.threshold for tree in trees]),
        "leaf_shares": np.concatenate([tree.value[:, 0] for tree in trees]),
    }


class Fitter:
    """Every search and calibration here cross-validates within the rows that it is given."""

    def __init__(self, features: Any, truth: Array, task: Task, seed: int) -> None:
        self._features = features
        self._truth = truth
        self._seed = seed
        self._class_weight = "balanced" if task.measure == "macro_f1" else None
        self._inner = StratifiedKFold(
            min(4, np.bincount(truth).min()), shuffle=True, random_state=seed
        )
        self._search = {
            "cv": self._inner,
            "scoring": lambda model, rows, labels: task.score(labels, model.predict(rows)),
            "n_jobs": joblib.cpu_count(),
        }

    def searched_svm(self, for_rbf: Array | None = None) -> Arrays:
        """`for_rbf` are other features of the same rows, for the RBF kernel to use instead."""
        curved = self._features if for_rbf is None else for_rbf

        # libsvm would compute each kernel anew for every C, class and inner fold.
        @cache
        def kernel(gamma: float | None) -> Any:
            return rbf_kernel(curved, gamma=gamma) if gamma else linear_kernel(self._features)

        def score(settings: dict[str, Any]) -> float:
            model = self._svm(kernel="precomputed", C=settings["C"])
            products = kernel(settings.get("gamma"))
            return float(cross_val_score(model, products, self._truth, **self._search).mean())

        with _in_threads():
            best = max(ParameterGrid(_SVM_GRID), key=score)
        return self._calibrated_svm(
            self._svm(**best), curved if "gamma" in best else self._features
        )

    def searched_regression(self) -> Arrays:
        model = LogisticRegression(max_iter=2000, class_weight=self._class_weight)
        return export_linear(self._best(GridSearchCV(model, _LR_GRID, **self._search)))

    def searched_forest(self, trials: int) -> Arrays:
        model = RandomForestClassifier(class_weight=self._class_weight, random_state=self._seed)
        search = RandomizedSearchCV(
            model, _FOREST_SPACE, n_iter=trials, random_state=self._seed, **self._search
        )
        return export_forest(self._best(search))

    def rbf_svm(self, c: float, gamma: float) -> Arrays:
        svm = self._calibrated_svm(self._svm(C=c, gamma=gamma), self._features)
        return without_support_vectors(svm, self._features, self._truth)

    def linear_likeness(self, model: Arrays) -> Array:
        """[features, classes] slopes that imitate `model` on the training rows, for evidence."""
        logits = np.log(class_probabilities(model, self._features) + 1e-3)
        penalty = self._features.var(axis=0).sum()
        return np.asarray(Ridge(penalty).fit(self._features, logits).coef_.T)

    def _svm(self, **settings: Any) -> OneVsRestClassifier:
        return OneVsRestClassifier(SVC(class_weight=self._class_weight, **settings))

    def _calibrated_svm(self, model: OneVsRestClassifier, rows: Array) -> Arrays:
        fitted = model.fit(rows, self._truth)
        margins = cross_val_predict(
            fitted, rows, self._truth, cv=self._inner, method="decision_function"
        )
        return export_svm(fitted, rows, fit_temperature(_per_class(margins), self._truth))

    def _best(self, search: Any) -> Any:
        with _in_threads():
            return search.fit(self._features, self._truth).best_estimator_
