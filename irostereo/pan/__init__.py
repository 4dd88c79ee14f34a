"""PAN's files and measures: authors, truth, answers, scores."""
