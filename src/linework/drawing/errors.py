"""The one exception that bad input raises."""


class LineworkError(ValueError):
    """Something the user can put right. The message is one line that names the cause."""
