"""What goes wrong for a reason that the user can put right."""


class ModelError(Exception):
    """A model, a photo or a file of labels cannot be used. The message says what to do next."""
