"""Pixels to objects, each with names, a mask, scores and embeddings; and training."""
