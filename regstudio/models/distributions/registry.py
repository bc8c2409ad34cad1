"""Every distribution, by what is typed after the ~."""

from regstudio.models.distributions import continuous, discrete
from regstudio.models.distributions.distribution import Distribution
from regstudio.models.distributions.mixture import MOST_COMPONENTS, normal_mixture

_MIXTURES = map(normal_mixture, range(2, MOST_COMPONENTS + 1))

DISTRIBUTIONS: dict[str, Distribution] = {
    one.call: one for one in (*continuous.DISTRIBUTIONS, *discrete.DISTRIBUTIONS, *_MIXTURES)
}
