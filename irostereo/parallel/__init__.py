"""Runs jobs in this process or on Ray, and knows nothing of what they do."""
