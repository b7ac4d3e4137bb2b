"""The one exception that blames the input rather than the program."""


class InputError(ValueError):
    """A file, folder or setting can't be used. The message says where and why."""
