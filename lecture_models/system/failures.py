"""Failures that are the fault of neither the input nor the program."""


class MachineError(RuntimeError):
    """The machine let the run down. The message names the cause and the remedy."""
