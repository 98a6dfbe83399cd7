"""The distributions that a formula may end in."""

import math
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

Tails = tuple[np.ndarray, np.ndarray]
"""P(X ≤ x) and P(X > x). Each has its own digits, so a tiny chance survives at either end."""

_LARGEST_SHAPE = 1e9


class _Special:
    """`scipy.special`, which a formula without such a distribution need not wait for."""

    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("scipy.special"), name)


special = _Special()


class Law(NamedTuple):
    """A family of distributions.

    `allows` tells which parameters are valid, and `demand` says so in words. `quantile` takes a
    normal score in place of a probability, so that it reaches into both tails. `point` tells where
    the parameters leave a single number, which is then the first of them.
    """

    parameters: tuple[str, ...]
    allows: Callable[..., Any]
    demand: str
    tails: Callable[..., Tails]
    quantile: Callable[..., np.ndarray]
    log_density: Callable[..., np.ndarray]  # or, for a count, the logarithm of its probability
    cost: int  # roughly the nanoseconds that `tails` takes for one number
    support: tuple[Any, Any] = (0.0, math.inf)  # each end is a number or a parameter's name
    point: Callable[..., Any] | None = None
    discrete: bool = False
    surcharge: Callable[..., np.ndarray] | None = None  # what large parameters add to the cost


def _normal(x: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> Tails:
    score = (x - mean) / sd
    tail, is_above = special.ndtr(-np.abs(score)), score > 0
    return np.abs(is_above - tail), np.abs(~is_above - tail)


def _uniform(x: np.ndarray, a: np.ndarray, b: np.ndarray) -> Tails:
    x = np.clip(x, a, b)
    return (x - a) / (b - a), (b - x) / (b - a)


def _triangular(x: np.ndarray, a: np.ndarray, mode: np.ndarray, b: np.ndarray) -> Tails:
    x = np.clip(x, a, b)
    below = (x - a) / (b - a) * (x - a) / (mode - a)
    above = (b - x) / (b - a) * (b - x) / (b - mode)
    rising = (x < mode) | (mode == b)
    return np.where(rising, below, 1 - above), np.where(rising, 1 - below, above)


def _beta(x: np.ndarray, a: np.ndarray, b: np.ndarray) -> Tails:
    x = np.clip(x, 0, 1)
    return special.betainc(a, b, x), special.betainc(b, a, 1 - x)


def _gamma(x: np.ndarray, shape: np.ndarray, rate: np.ndarray) -> Tails:
    x = np.maximum(x, 0) * rate
    return special.gammainc(shape, x), special.gammaincc(shape, x)


def _exponential(x: np.ndarray, rate: Any) -> Tails:
    hazard = np.maximum(x, 0) * rate
    return 0.0 - np.expm1(-hazard), np.exp(-hazard)


def _binomial(k: np.ndarray, n: np.ndarray, p: np.ndarray) -> Tails:
    n, within = np.round(n), np.clip(k, 0, np.maximum(np.round(n) - 1, 0))
    above, below = _beta(p, within + 1, np.maximum(n - within, 1))
    outside = (k < 0) | (k >= n)
    return np.where(outside, k >= n, below), np.where(outside, k < 0, above)


def _poisson(k: np.ndarray, mean: np.ndarray) -> Tails:
    outside = (k < 0) | np.isinf(k)
    above, below = _gamma(mean, np.where(outside, 1, k + 1), np.array(1.0))
    return np.where(outside, k > 0, below), np.where(outside, k < 0, above)


def _student(x: np.ndarray, df: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> Tails:
    return special.stdtr(df, (x - mean) / scale), special.stdtr(df, (mean - x) / scale)


def _pert_shapes(a: np.ndarray, mode: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return 1 + 4 * (mode - a) / (b - a), 1 + 4 * (b - mode) / (b - a)


def _triangular_quantile(z: np.ndarray, a: np.ndarray, mode: np.ndarray, b: np.ndarray) -> Any:
    rising = a + np.sqrt(special.ndtr(z) * (b - a) * (mode - a))
    return np.where(rising < mode, rising, b - np.sqrt(special.ndtr(-z) * (b - a) * (b - mode)))


def _from_nearer_tail(lower: Any, upper: Any, z: np.ndarray, *shapes: np.ndarray) -> np.ndarray:
    """A quantile, from the special functions that invert each tail."""
    z, *each = np.broadcast_arrays(z, *shapes)
    found = np.empty(z.shape)
    for invert, side in (lower, ~(z > 0)), (upper, z > 0):
        found[side] = invert(*(shape[side] for shape in each), special.ndtr(-np.abs(z[side])))
    return found


def _beta_quantile(z: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _from_nearer_tail(special.betaincinv, special.betainccinv, z, a, b)


def _count_quantile(z: np.ndarray, mean: Any, variance: Any, tails: Any, *parameters: Any) -> Any:
    """By bisection, near where a normal distribution has it."""
    guess, margin, tail = mean + z * np.sqrt(variance), 2 + z * z, special.ndtr(-np.abs(z))
    short, enough = np.floor(np.maximum(guess - margin, 0)) - 1, np.ceil(guess + margin)
    for _ in range(int(2 * np.nanmax(margin, initial=1) + 3).bit_length()):
        middle = np.ceil((short + enough) / 2)
        below, above = tails(middle, *parameters)
        reached = np.where(z > 0, above <= tail, below >= tail)
        short, enough = np.where(reached, short, middle), np.where(reached, middle, enough)
    return enough


def _log_normal(x: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    return -0.5 * ((x - mean) / sd) ** 2 - np.log(sd * math.sqrt(2 * math.pi))


def _log_triangular(x: np.ndarray, a: np.ndarray, mode: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.log(2 / (b - a) * np.fmin((x - a) / (mode - a), (b - x) / (b - mode)))


def _log_beta(x: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return special.xlogy(a - 1, x) + special.xlog1py(b - 1, -x) - special.betaln(a, b)


def _log_gamma(x: np.ndarray, shape: Any, rate: Any) -> np.ndarray:
    return special.xlogy(shape - 1, x * rate) - x * rate + np.log(rate) - special.gammaln(shape)


def _log_weibull(x: np.ndarray, shape: np.ndarray, scale: np.ndarray) -> np.ndarray:
    return np.log(shape / scale) + special.xlogy(shape - 1, x / scale) - (x / scale) ** shape


def _log_student(x: np.ndarray, df: np.ndarray, mean: np.ndarray, scale: np.ndarray) -> np.ndarray:
    falling = (df + 1) / 2 * np.log1p(((x - mean) / scale) ** 2 / df)
    return -falling - special.betaln(0.5, df / 2) - np.log(scale * np.sqrt(df))


def _beta_surcharge(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The incomplete beta function slows down as its parameters grow."""
    return 80 * np.cbrt(np.minimum(a, b))


def _is_chance(p: np.ndarray) -> np.ndarray:
    return (p >= 0) & (p <= 1)


def _allows_binomial(n: np.ndarray, p: np.ndarray) -> np.ndarray:
    return (np.abs(n - np.round(n)) < 1e-9) & (n >= 0) & (n <= _LARGEST_SHAPE) & _is_chance(p)


DISTRIBUTIONS = {
    "bernoulli": Law(
        ("p",),
        allows=_is_chance,
        demand="p lies between 0 and 1",
        tails=lambda k, p: _binomial(k, np.array(1.0), p),
        quantile=lambda z, p: 1.0 * (special.ndtr(-z) < p),
        log_density=lambda k, p: np.log(np.where(k > 0, p, 1 - p)),
        cost=5,
        support=(0.0, 1.0),
        discrete=True,
    ),
    "binomial": Law(
        ("n", "p"),
        allows=_allows_binomial,
        demand="n is a whole number from 0 to 10^9, and p lies between 0 and 1",
        tails=_binomial,
        quantile=lambda z, n, p: _count_quantile(z, n * p, n * p * (1 - p), _binomial, n, p),
        log_density=lambda k, n, p: _log_beta(p, k + 1, n - k + 1) - np.log(n + 1),
        cost=400,
        support=(0.0, "n"),
        discrete=True,
        surcharge=lambda n, p: _beta_surcharge(n * p, n * (1 - p)),
    ),
    "poisson": Law(
        ("mean",),
        allows=lambda mean: mean >= 0,
        demand="mean is 0 or more",
        tails=_poisson,
        quantile=lambda z, mean: _count_quantile(z, mean, mean, _poisson, mean),
        log_density=lambda k, mean: _log_gamma(mean, k + 1, 1.0),
        cost=200,
        discrete=True,
    ),
    "normal": Law(
        ("mean", "sd"),
        allows=lambda mean, sd: sd >= 0,
        demand="sd is 0 or more",
        tails=_normal,
        quantile=lambda z, mean, sd: mean + sd * z,
        log_density=_log_normal,
        cost=40,
        support=(-math.inf, math.inf),
        point=lambda mean, sd: sd == 0,
    ),
    "lognormal": Law(
        ("mu", "sigma"),
        allows=lambda mu, sigma: sigma > 0,
        demand="sigma is above 0",
        tails=lambda x, mu, sigma: _normal(np.log(np.maximum(x, 0)), mu, sigma),
        quantile=lambda z, mu, sigma: np.exp(mu + sigma * z),
        log_density=lambda x, mu, sigma: _log_normal(np.log(x), mu, sigma) - np.log(x),
        cost=40,
    ),
    "student_t": Law(
        ("df", "mean", "scale"),
        allows=lambda df, mean, scale: (df > 0) & (scale > 0),
        demand="df and scale are above 0",
        tails=_student,
        quantile=lambda z, df, mean, scale: (
            mean - np.sign(z) * scale * special.stdtrit(df, special.ndtr(-np.abs(z)))
        ),
        log_density=_log_student,
        cost=600,
        support=(-math.inf, math.inf),
    ),
    "uniform": Law(
        ("a", "b"),
        allows=np.less_equal,
        demand="a is at most b",
        tails=_uniform,
        quantile=lambda z, a, b: a + (b - a) * special.ndtr(z),
        log_density=lambda x, a, b: -np.log(b - a),
        cost=20,
        support=("a", "b"),
        point=np.equal,
    ),
    "triangular": Law(
        ("a", "mode", "b"),
        allows=lambda a, mode, b: (a <= mode) & (mode <= b),
        demand="mode lies between a and b",
        tails=_triangular,
        quantile=_triangular_quantile,
        log_density=_log_triangular,
        cost=40,
        support=("a", "b"),
        point=lambda a, mode, b: a == b,
    ),
    "pert": Law(
        ("a", "mode", "b"),
        allows=lambda a, mode, b: (a <= mode) & (mode <= b),
        demand="mode lies between a and b",
        tails=lambda x, a, mode, b: _beta((x - a) / (b - a), *_pert_shapes(a, mode, b)),
        quantile=lambda z, a, mode, b: a + (b - a) * _beta_quantile(z, *_pert_shapes(a, mode, b)),
        log_density=lambda x, a, mode, b: (
            _log_beta((x - a) / (b - a), *_pert_shapes(a, mode, b)) - np.log(b - a)
        ),
        cost=400,
        support=("a", "b"),
        point=lambda a, mode, b: a == b,
    ),
    "beta": Law(
        ("a", "b"),
        allows=lambda a, b: (np.minimum(a, b) > 0) & (np.maximum(a, b) <= _LARGEST_SHAPE),
        demand="a and b are above 0, up to 10^9",
        tails=_beta,
        quantile=_beta_quantile,
        log_density=_log_beta,
        cost=400,
        support=(0.0, 1.0),
        surcharge=_beta_surcharge,
    ),
    "gamma": Law(
        ("shape", "rate"),
        allows=lambda shape, rate: (shape > 0) & (rate > 0),
        demand="shape and rate are above 0",
        tails=_gamma,
        quantile=lambda z, shape, rate: (
            _from_nearer_tail(special.gammaincinv, special.gammainccinv, z, shape) / rate
        ),
        log_density=_log_gamma,
        cost=200,
    ),
    "exponential": Law(
        ("rate",),
        allows=lambda rate: rate > 0,
        demand="rate is above 0",
        tails=_exponential,
        quantile=lambda z, rate: -special.log_ndtr(-z) / rate,
        log_density=lambda x, rate: np.log(rate) - rate * x,
        cost=30,
    ),
    "weibull": Law(
        ("shape", "scale"),
        allows=lambda shape, scale: (shape > 0) & (scale > 0),
        demand="shape and scale are above 0",
        tails=lambda x, shape, scale: _exponential((np.maximum(x, 0) / scale) ** shape, 1),
        quantile=lambda z, shape, scale: scale * (-special.log_ndtr(-z)) ** (1 / shape),
        log_density=_log_weibull,
        cost=50,
    ),
}
