"""scikit-learn's estimator protocol, without the second that importing scikit-learn takes."""

import inspect
import sys
import warnings
from collections import Counter
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from hiercluster._validation import is_reordered, names_of

_NAMES_SHOWN = 5


class NotFittedError(ValueError, AttributeError):
    """Stands in for scikit-learn's error of this name in programs that have not imported it."""


class Clusterer:
    """The base of every estimator.

    A subclass's ``__init__`` only stores its arguments. Its ``fit`` ends with `_record_columns`,
    which marks it as fitted, and methods that take new rows call `_require_same_columns`.
    """

    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    _other_names: list[str]  # A frame's column names as text, if they are not all strings.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name. None is an estimator, so `deep` is moot."""
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        """Change constructor arguments. They are checked at the next ``fit``."""
        known = _defaults(type(self))
        for name in params:
            if name not in known:
                raise ValueError(
                    f"Invalid parameter {name!r} for estimator {type(self).__name__}. "
                    f"Valid parameters are: {', '.join(known)}."
                )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        with np.printoptions(threshold=12, edgeitems=2):
            shown = {name: " ".join(repr(getattr(self, name)).split()) for name in defaults}
        changed = [f"{name}={text}" for name, text in shown.items() if text != repr(defaults[name])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type="clusterer", target_tags=TargetTags(required=False))

    def __sklearn_is_fitted__(self) -> bool:
        return "n_features_in_" in vars(self)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            error = sklearn_exception("NotFittedError", NotFittedError)
            raise error(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _record_columns(self, X: object, n_columns: int) -> None:
        """Remember the columns of `X`, as the user passed it."""
        self.n_features_in_ = n_columns
        names = feature_names(X)
        self._other_names = _names_as_text(X) if names is None else []
        if names is None:
            vars(self).pop("feature_names_in_", None)
        else:
            self.feature_names_in_ = names

    def _require_same_columns(self, X: object, n_columns: int) -> None:
        """Refuse new rows whose columns are not those of ``fit``."""
        self._require_fitted()
        model = type(self).__name__
        fitted, given = getattr(self, "feature_names_in_", None), feature_names(X)
        if fitted is not None and given is not None and list(fitted) != list(given):
            raise ValueError(_describe_changed_names(list(fitted), list(given)))
        if self._other_names and is_reordered(_names_as_text(X), self._other_names):
            raise ValueError(_describe_changed_names(self._other_names, _names_as_text(X)))
        if n_columns != self.n_features_in_:
            raise ValueError(
                f"X has {n_columns} features, but {model} is expecting {self.n_features_in_} "
                "features as input. Pass the columns that it was fitted on."
            )
        if fitted is not None and given is None:
            warnings.warn(
                f"X does not have valid feature names, but {model} was fitted with feature names. "
                "Its columns are taken to be in the same order.",
                stacklevel=3,
            )


def last_step(model: Any) -> Any:
    """The estimator at the end of a scikit-learn `Pipeline`, or else `model` itself."""
    return model[-1] if hasattr(model, "named_steps") else model


def first_steps(model: Any) -> Any:
    """The transformers of a scikit-learn `Pipeline`, or None if there are none."""
    return model[:-1] if hasattr(model, "named_steps") and len(model) > 1 else None


def sklearn_exception(name: str, stand_in: type[Any]) -> type[Any]:
    """scikit-learn's error or warning class, if the program is in a position to catch it."""
    return getattr(sys.modules.get("sklearn.exceptions"), name, stand_in)


def feature_names(table: object) -> NDArray[np.object_] | None:
    """A frame's column names, if all are strings."""
    columns = names_of(table).columns
    if columns is None:
        return None
    names = list(columns)
    return np.array(names, dtype=object) if all(isinstance(n, str) for n in names) else None


def _names_as_text(table: object) -> list[str]:
    return list(map(str, getattr(table, "columns", ())))


def _defaults(estimator: type) -> dict[str, Any]:
    parameters = inspect.signature(estimator).parameters
    return {name: parameters[name].default for name in sorted(parameters)}


def _describe_changed_names(fitted: list[str], given: list[str]) -> str:
    # Programs written for scikit-learn match on these headings.
    differences = {
        "Feature names unseen at fit time:": Counter(given) - Counter(fitted),
        "Feature names seen at fit time, yet now missing:": Counter(fitted) - Counter(given),
    }
    lines = []
    for heading, names in differences.items():
        if names:
            shown = sorted(names)[:_NAMES_SHOWN] + ["..."] * (len(names) > _NAMES_SHOWN)
            lines += [heading, *(f"- {name}" for name in shown)]
    lines = lines or ["Feature names must be in the same order as they were in fit."]
    return "\n".join(
        ["The feature names should match those that were passed during fit.", *lines, ""]
    )
