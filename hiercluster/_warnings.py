"""The warning that SciPy's clustering functions use."""


class ClusterWarning(UserWarning):
    """The input is valid, but probably not what was meant."""
