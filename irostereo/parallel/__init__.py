"""Runs jobs in this process, on its cores or on Ray, and knows nothing of what they do."""
