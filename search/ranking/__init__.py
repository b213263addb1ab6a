"""From a plan to a score for every photo."""
