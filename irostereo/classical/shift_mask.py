"""Finds the features that give away which distribution a row comes from."""

import numpy as np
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
    guesses = (
        forest.fit(column[fit], is_second[fit]).predict_proba(column[judge])[:, 1]
        for column in features.T[:, :, None]
    )
    return np.array([roc_auc(is_second[judge], guess) for guess in guesses])


def invariant_features(features: Array, is_second: Array, threshold: float, seed: int) -> Array:
    """The features whose ROC-AUC is under `threshold`, and in any case the best tenth."""
    aucs = single_feature_aucs(features, is_second, seed)
    return np.flatnonzero((aucs < threshold) | (aucs <= np.quantile(aucs, _LEAST_KEPT)))
