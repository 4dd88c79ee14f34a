"""A CNN over self-trained word embeddings."""
