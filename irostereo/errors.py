"""Failures that the user can mend. Each message names the file or setting, and the cause."""


class IrostereoError(Exception):
    """The base of every expected failure; the command line prints it without a traceback."""


class DataError(IrostereoError):
    """An author, truth or folds file cannot be used."""


class RecipeError(IrostereoError):
    """A recipe or an option is wrong."""


class ModelError(IrostereoError):
    """A model or its encoder is missing, damaged or too new."""


class OutputError(IrostereoError):
    """A result cannot be written, or writing it would destroy something."""


class DeviceError(IrostereoError):
    """The requested device cannot do the work."""


class ClusterError(IrostereoError):
    """A Ray cluster cannot be reached, or cannot do the work."""


class WorkerError(IrostereoError):
    """A worker process on this machine died."""
