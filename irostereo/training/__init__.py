"""From labelled authors to a saved model: folds, their jobs, resuming and search."""
