"""Bayesian network classifiers, as scikit-learn estimators that take a DataFrame as it is."""

from bayesnet.classifiers.ensemble import Ensemble
from bayesnet.classifiers.kdb import KDB
from bayesnet.classifiers.one_dependence import AODE, SPODE, TAN, NaiveBayes

__all__ = ["AODE", "KDB", "SPODE", "TAN", "Ensemble", "NaiveBayes"]
