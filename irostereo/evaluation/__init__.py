"""Scores answers against the truth, and compares runs."""
