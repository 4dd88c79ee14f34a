"""From tweets to what models read: normalised text, segments and n-grams."""
