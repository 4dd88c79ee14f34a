"""Members, their vote and its result. Nothing here knows a concrete system."""
