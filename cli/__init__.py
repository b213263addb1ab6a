"""The attrsearch command: each subcommand parses its arguments, calls one function and prints."""
