"""From a saved model and a dataset to predictions and answer files."""
