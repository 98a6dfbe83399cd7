"""Bayesian network classifiers, as scikit-learn estimators that take a DataFrame as it is."""

from bayesnet.classifiers._aode import AODE
from bayesnet.classifiers._ensemble import Ensemble
from bayesnet.classifiers._kdb import KDB
from bayesnet.classifiers._naive_bayes import NaiveBayes
from bayesnet.classifiers._spode import SPODE
from bayesnet.classifiers._tan import TAN

__all__ = ["AODE", "KDB", "SPODE", "TAN", "Ensemble", "NaiveBayes"]
