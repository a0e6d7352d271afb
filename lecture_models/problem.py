"""What a model must offer to be sampled and checked."""


class DataError(ValueError):
    """The input cannot be used. The message names the cause and the remedy."""
