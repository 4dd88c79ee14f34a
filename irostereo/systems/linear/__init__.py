"""Systems over TF-IDF of word and character n-grams. None of them imports torch."""
