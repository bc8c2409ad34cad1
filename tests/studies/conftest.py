import numpy as np
import pytest


@pytest.fixture
def responses(study):
    """The study, with a response for each kind of model."""
    random = np.random.default_rng(3)
    return study.assign(
        hit=(random.random(60) < 1 / (1 + np.exp(2 - 0.4 * study.x))) * 1,
        n=random.poisson(np.exp(1 + 0.2 * study.x)),
        decay=9 * np.exp(-0.4 * study.x) + 1 + random.normal(0, 0.1, 60),
    )
