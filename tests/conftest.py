"""Fixtures for the whole suite."""

import _bayesnet_native as native
import pytest


@pytest.fixture(params=["baseline loops", "wide loops"])
def either_path(request):
    """Runs a test twice: with the loops that any processor has, and with AVX2 and FMA."""
    if native.use_wide_vectors(request.param == "wide loops") != (request.param == "wide loops"):
        pytest.skip("this processor has no AVX2")
    yield request.param
    native.use_wide_vectors(True)
