"""The one exception that reaches users without a traceback."""


class InputError(ValueError):
    """A file or a setting is wrong. The message names the cause and the way out."""
