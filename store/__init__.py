"""A library on disk. `library.Library` is the way in, and docs/library.md describes the format."""
