"""The variables of a classifier."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesnet.base.text import quoted
from bayesnet.classifiers.gaussian import Gaussian
from bayesnet.classifiers.inputs import find_columns
from bayesnet.errors import ModelError
from bayesnet.language.keys import keys_of
from bayesnet.learning.siblings import Siblings
from bayesnet.model.variable import Variable
from bayesnet.network import BayesianNetwork


@dataclass(frozen=True, eq=False)
class Schema:
    """The class variable and the features. Elsewhere a feature is its position in `features`."""

    target: Variable
    classes: np.ndarray  # the value of y for each of the target's states
    features: list[Variable]
    gaussian: list[Gaussian]
    measured: set[str]  # the columns that are read as numbers or dates
    columns: tuple[Hashable, ...]  # the labels of all of X's, even an identifier that is left out
    class_prior: np.ndarray | None = None  # the user's, which replaces what is counted

    @cached_property
    def _sizes_with_class(self) -> np.ndarray:
        return np.array([len(each.states) for each in (*self.features, self.target)], np.int32)

    @property
    def sizes(self) -> np.ndarray:
        """How many states each feature has."""
        return self._sizes_with_class[:-1]

    def siblings(self, children: Sequence[int] | np.ndarray, *parents: int) -> Siblings:
        """These features, as children of the class and the `parents`."""
        return Siblings(self._sizes_with_class, children, parents, given=[-1])

    def all_but(self, parent: int) -> Siblings:
        """The children of a super-parent."""
        return self.siblings(np.delete(np.arange(len(self.features)), parent), parent)

    @cached_property
    def every_feature(self) -> Siblings:
        return self.siblings(np.arange(len(self.features)))

    @property
    def starts(self) -> np.ndarray:
        """Where each feature's states begin when all the features' lie side by side."""
        return self.every_feature.starts

    @property
    def names(self) -> list[str]:
        """The columns in use."""
        return [column.name for column in self.features] + [each.name for each in self.gaussian]

    @cached_property
    def labels(self) -> dict[str, Hashable]:
        """Each column's label in X, by its name."""
        return {str(label): label for label in self.columns}

    def find(self, column: Hashable, parameter: str) -> int:
        """The feature that a parameter gives by its column's name or position."""
        (name,) = find_columns([column], self.columns, parameter)
        if name not in self.names:
            raise ModelError(f"{parameter}: {quoted(name)} is an identifier. Pick another column")
        return self.names.index(name)


def declare(network: BayesianNetwork, variable: Variable, **family: Any) -> None:
    """Add the variable to the network, with the keys of its `family`: parents, and numbers."""
    network.add(variable.name, **keys_of(variable, network._model), **family)


def unused_name(name: str, taken: Iterable[Hashable]) -> str:
    """The name, with as many underscores after it as set it apart."""
    names = {str(label) for label in taken}
    while name in names:
        name += "_"
    return name
