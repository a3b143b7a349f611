"""Why a conversion leaves a file alone."""

CHANGED = "It was changed meanwhile, so nothing was written."
TAKEN_AWAY = "It was taken away meanwhile, so nothing was written."


class RefusedError(Exception):
    """A file or a folder is left as it is. The message says why."""
