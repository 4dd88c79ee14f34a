"""Recipes: the built-in TOML files, their schema and the loader."""
