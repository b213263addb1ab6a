"""The finder: gives each object a mask, its likeliest nouns and a vector for free text."""
