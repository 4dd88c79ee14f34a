"""Scores each tweet for irony, and judges an author by the mean score."""
