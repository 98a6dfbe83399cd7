"""TAN: naive Bayes augmented with a tree over the features (Friedman, Geiger and Goldszmidt)."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from bayesnet.classifiers.base import NetworkClassifier
from bayesnet.classifiers.counts import TrainingSet
from bayesnet.learning.siblings import Siblings, heaviest_forest

_GROUP = 16_000  # counts; the allocator reuses arrays under 128 KiB, but maps larger ones afresh


@dataclass(eq=False, repr=False)
class TAN(NetworkClassifier):
    """Tree-augmented naive Bayes: each feature but the root has one other as a parent.

    The tree has the most class-conditional mutual information. `root` is a column's name or
    position, by default the first. The other parameters are those of `NaiveBayes`.
    """

    root: Hashable | None = None

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        schema, sizes = sample.schema, sample.schema.sizes

        def information(parent: int, children: np.ndarray) -> np.ndarray:
            entries = np.cumsum(sizes[children]) * len(schema.classes) * int(sizes[parent])
            cuts = np.flatnonzero(np.diff((entries - 1) // _GROUP)) + 1
            groups = [schema.siblings(some, parent) for some in np.split(children, cuts)]
            return np.concatenate([*map(sample.information, groups, sample.count(*groups))])

        root = 0 if self.root is None else schema.find(self.root, "root")
        tree = heaviest_forest(len(sizes), information, root=root, least=-np.inf)
        below: dict[int, list[int]] = {feature: [] for feature in tree}
        for child, parent in sorted(tree.items()):
            if parent is not None:
                below[parent].append(child)
        return [schema.siblings(own, parent) for parent, own in below.items() if own]
