"""The one exception that users are meant to see."""


class UserError(ValueError):
    """Input that cannot be used. The message names the place, the cause and the way out."""
