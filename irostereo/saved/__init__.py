"""A model on disk: its manifest, and how its folder is found."""
