"""Builds the predictor of a neural network, within the limits on its size."""

from regstudio.feedback.errors import InputError
from regstudio.models.design_matrix import DesignMatrix
from regstudio.models.network import Network
from regstudio.models.predictors.network import Architecture, NetworkPredictor
from regstudio.models.terms import MAX_PARAMETERS

MAX_WORK = 50_000_000
"""The most weights times rows, to which the time of a step is proportional."""


def network_predictor(network: Network, matrix: DesignMatrix) -> NetworkPredictor:
    """Return the predictor whose inputs are the columns of X."""
    if not network.terms:
        raise InputError("A network needs an input. Choose a predictor, as in y ~ network(x).")
    architecture = Architecture(network, matrix.design)
    count = sum(places.size for places in architecture.places)
    if count > MAX_PARAMETERS:
        raise InputError(
            f"This network has {count:,} weights and biases; the limit is {MAX_PARAMETERS:,}. "
            "Use fewer units, layers or inputs."
        )
    if count * matrix.length > MAX_WORK:
        raise InputError(
            f"A network of {count:,} weights and biases is limited to {MAX_WORK // count:,} rows, "
            f"and there are {matrix.length:,}. Use fewer units or fewer rows."
        )
    return NetworkPredictor(architecture, matrix)
