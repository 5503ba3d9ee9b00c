"""What can go wrong. No error holds a key or a token."""


class BeamError(Exception):
    """Whatever goes wrong: here, at the directory, or at the other agent.

    Attributes:
        code: For programs, such as `OFFLINE`.
        message: For people: the cause and the cure.
        retry_after: The seconds for which the directory has asked to be left alone.
    """

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.message} ({self.code})"


class Failure(BeamError):
    """An agent's reason for not doing what was asked.

    A handler raises one to fail with a code of its own, and its caller catches the same.
    """
