"""Yu et al.: transformers over segments, and a CNN over their token embeddings."""
