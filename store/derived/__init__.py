"""Files made from the tables so that a search is quick. Any of them can be deleted, and is made again."""
