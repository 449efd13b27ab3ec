"""What bad input raises."""


class LineworkError(ValueError):
    """Something the user can put right. The message is one line that names the cause."""


class NoFaceError(LineworkError):
    def __init__(self) -> None:
        super().__init__("no face found, and a portrait style draws only faces")
