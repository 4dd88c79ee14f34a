"""Finds the features that give away which distribution a row comes from."""

import numpy as np
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier

from irostereo.classical.splits import stratified_parts
from irostereo.data.measures import roc_auc
from irostereo.store import Array

_LEAST_KEPT = 0.1


def single_feature_aucs(features: Array, is_second: Array, seed: int) -> Array:
    """For each feature, the ROC-AUC of a forest that sees only it, on rows that it did not see."""
    fit = stratified_parts(is_second, 2, seed) == 0
    judge = ~fit
    if len(set(is_second[fit])) < 2 or len(set(is_second[judge])) < 2:
        return np.full(features.shape[1], 0.5)
    forest = RandomForestClassifier(10, min_samples_leaf=0.05, random_state=seed)
    columns, known = features.T[:, :, None].astype(np.float32), is_second[fit]
    # Setting a forest up takes far longer than growing it, so one is regrown for each feature.
    forest.fit(columns[0, fit], known)
    draws = [np.bincount(drawn, minlength=len(known)) for drawn in forest.estimators_samples_]

    def guesses(column: Array) -> Array:
        seen, unseen = column[fit], column[judge]
        trees = (
            tree.fit(seen, known, weights, check_input=False)
            for tree, weights in zip(forest.estimators_, draws, strict=True)
        )
        return np.asarray(sum(one.predict_proba(unseen, check_input=False) for one in trees))[:, 1]

    with config_context(skip_parameter_validation=True):
        return np.array([roc_auc(is_second[judge], guesses(one)) for one in columns])


def invariant_features(features: Array, is_second: Array, threshold: float, seed: int) -> Array:
    """The features whose ROC-AUC is under `threshold`, and in any case the best tenth."""
    aucs = single_feature_aucs(features, is_second, seed)
    return np.flatnonzero((aucs < threshold) | (aucs <= np.quantile(aucs, _LEAST_KEPT)))
