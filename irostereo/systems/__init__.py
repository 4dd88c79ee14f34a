"""The families of models, one folder each. `base` and `settings` are what they must meet."""
