"""A model: predictors, a family and penalties, over the rows of a frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import EVERY_ROW, lazy
from regstudio.compute.quiet import quietly
from regstudio.expressions.parser import parse
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.model.penalty import CrossValidation
from regstudio.fitting.request.estimator import Estimator
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.families.family import within_span
from regstudio.models.families.gaussian import GAUSSIAN
from regstudio.models.families.rows import FamilyRows
from regstudio.models.links import IDENTITY, LINKS
from regstudio.models.penalty import ElasticNet, Penalty
from regstudio.models.predictors.grouped import GroupedPredictor
from regstudio.models.predictors.orthogonal import NearestDerivatives, OrthogonalDistance
from regstudio.models.predictors.row_function import RowFunction


@dataclass(frozen=True, eq=False, kw_only=True)
class Model(Estimator):
    """An estimator, together with the rows and the parameters that it applies to."""

    spec: FitSpec
    frame: ModelFrame
    parameters: ParameterSet
    noise_names: Mapping[str, str]
    """For each noise parameter that is estimated, the family's name for it and the one in θ."""
    penalties: tuple[Penalty, ...] = ()
    cross_validation: CrossValidation | None = None
    """The errors by which the penalty's strength was chosen, unless the request gave it."""

    @lazy
    def has_closed_form(self) -> bool:
        return super().has_closed_form and self.frame.has_terms and not self.penalties

    @property
    def is_quadratic(self) -> bool:
        """Whether the data term is exactly a quadratic in θ, as that of linear least squares is."""
        return self.frame.has_terms and self.is_plain_least_squares

    @property
    def elastic_net(self) -> ElasticNet | None:
        """The penalty that the request asks for, if it does."""
        return next((one for one in self.penalties if isinstance(one, ElasticNet)), None)

    @property
    def is_automatic(self) -> bool:
        """Whether the request asks only for the minimum, and not for a certain way there."""
        return not (self.is_watched or self.spec.max_steps or self.frame.weights_follow_the_fit)

    @property
    def refers_to_t(self) -> bool:
        """Whether tests use t and F, as they do for Gaussian noise that the residuals size."""
        return bool(np.isfinite(self.reference_df(self.frame.observations, rank=0)))

    def reference_df(self, observations: Floats | float, rank: int) -> Floats:
        """Return the degrees of freedom of tests and intervals, which are infinite for z."""
        noise_count = int((self.parameters.is_noise & self.parameters.free).sum())
        has_sigma = self.by_likelihood or self.frame.known_sigmas
        return self.family.reference_df(np.asarray(observations), rank, noise_count, has_sigma)

    @property
    def names_taken(self) -> set[str]:
        """The names that a new parameter of the noise should not have."""
        return {*self.frame.table.by_name, *self.frame.ungrouped.coefficient_names}

    @property
    def outcome(self) -> str:
        """What the fitted values are of, such as `y` or `median(y)`."""
        center = self.family.center
        return self.frame.outcome if center == "mean" else f"{center}({self.frame.outcome})"

    @property
    def ratio_name(self) -> str:
        """What the exponential of a slope is called, where it means something."""
        is_against_one = len(self.frame.scored_classes) + 1 == len(self.frame.classes or ())
        return LINKS["logit"].ratio if is_against_one else self.link.ratio

    @property
    def linked_outcome(self) -> str:
        """What the right side gives, such as `log E(y)`."""
        outcome = self.outcome
        if self.family.center == "mean" and not (self.link.is_identity or self.frame.classes):
            outcome = f"E({outcome})"
        return self.link.notation.format(name=self.link.name, mean=outcome)

    @lazy
    def right_side(self) -> RowFunction:
        """The right side before any link, as a function of the coefficients.

        For a distribution, that is each row's log-density. Where each class has a score, it is the
        log-probability of the row's own class.
        """
        return self.family.right_side(self._rows)

    @lazy
    def mean(self) -> RowFunction:
        """The right side after the link, as a function of the coefficients."""
        if self.link.is_identity:
            return self.right_side
        return self._rows.function_of(parse(self.link.mean), ("eta",))

    @lazy
    def log_likelihood(self) -> RowFunction:
        """Each row's log-likelihood, as a function of the coefficients and the noise."""
        return self.family.likelihood_function(self._rows, self.link, self.noise_names)

    @lazy
    def compared_with_y(self) -> RowFunction:
        """What least squares takes y from: the mean, unless X has errors too."""
        frame = self.frame
        if not frame.x_errors:
            return self.mean
        distance = OrthogonalDistance(frame.x_errors, frame.y, frame.weights)
        if not frame.sharing:
            return distance
        return GroupedPredictor(distance, frame.sharing, frame.categories[frame.sharing.groups])

    def nearest_points(self, theta: Floats) -> NearestDerivatives:
        """Return the point of the curve that is nearest to each row, where X has errors."""
        frame = self.frame
        assert frame.x_errors
        coefficients = self.coefficients_in(theta)
        if frame.sharing:
            codes = frame.categories[frame.sharing.groups]
            own = coefficients[frame.sharing.places[np.where(codes >= 0, codes, 0).astype(np.intp)]]
            coefficients = np.where(codes >= 0, own.T, np.nan)
        distance = OrthogonalDistance(frame.x_errors, frame.y, frame.weights)
        return NearestDerivatives(distance, list(coefficients))

    def weights_at(self, theta: Floats) -> Floats:
        """Return the weight of each row's y less its mean. A spread or errors in X change it."""
        frame = self.frame
        if frame.spread:
            noise = theta[self.parameters.is_noise]
            return frame.weights * frame.spread.precisions(self.fitted(theta), noise)
        if frame.x_errors:
            return self.nearest_points(theta).effective_weights(self.fitted(theta))
        return frame.weights

    def coefficients_in(self, theta: Floats) -> Floats:
        """Return the part of θ that the right side takes."""
        return theta[..., self.parameters.is_coefficient]

    def noise_in(self, theta: Floats) -> dict[str, float]:
        """Return the noise parameters in θ, under the family's names for them."""
        places = self.parameters.places_of(self.noise_names.values())
        return dict(zip(self.noise_names, theta[places].tolist(), strict=True))

    @quietly
    def fitted(self, theta: Floats, rows: slice = EVERY_ROW) -> Floats:
        """Return the mean of a block of rows. For a density, that is their log-likelihood."""
        eta = self.right_side.take(rows).values(self.coefficients_in(theta))
        return self.link.inverse(eta)

    @quietly
    def probabilities(self, theta: Floats, predictor: RowFunction | None = None) -> Floats:
        """Return the probability of each class at θ, as `[..., class, row]`.

        They are of the frame's rows, or of those that its predictor has been given by `take` or
        `over`.
        """
        assert self.frame.classes
        scores = (predictor or self.frame.predictors[0]).values(self.coefficients_in(theta))
        return self.family.probabilities(scores, self.link, len(self.frame.classes))

    def linked(self, y: Floats) -> Floats:
        """Return link(y), after moving any value that the link cannot reach inside its span."""
        return self.link.apply(within_span(y, self.frame.data, self.link))

    def with_guessed_noise(self, thetas: Floats, rows: slice = EVERY_ROW) -> Floats:
        """Complete each θ with each of the family's guesses at the noise, made from some rows."""
        if not self.parameters.is_noise.any():
            return thetas
        completed = []
        for theta in thetas:
            mean = self.fitted(theta, rows)
            given = theta[self.parameters.is_noise]
            for noise in self.family.noise_starts(self._rows, rows, mean, given):
                completed.append(theta.copy())
                completed[-1][self.parameters.is_noise] = noise
        return np.array(completed)

    def take(self, places: Indices) -> Self:
        """Return the same model of some of the rows."""
        return replace(self, frame=self.frame.take(places))

    def with_strength(self, strength: float) -> Self:
        """Return the same model with another λ for its penalty."""
        assert self.elastic_net
        net = replace(self.elastic_net, strength=strength)
        others = (one for one in self.penalties if one is not self.elastic_net)
        return replace(self, penalties=(net, *others), cross_validation=None)

    def with_response(self, y: Floats) -> Self:
        """Return the same model of other responses."""
        return replace(self, frame=replace(self.frame, y=y))

    def as_least_squares(self, target: Floats, parameters: ParameterSet) -> Self:
        """Return the model that fits the right side itself to a target, by least squares.

        The noise parameters play no part in that, so they are fixed.
        """
        start = np.where(parameters.is_coefficient, parameters.start, 1.0)
        return replace(
            self,
            frame=replace(
                self.frame, y=target, predictors=(self.right_side,), spread=None, x_errors=None
            ),
            has_x_errors=False,
            family=GAUSSIAN,
            link=IDENTITY,
            by_likelihood=False,
            parameters=parameters.fixing(~parameters.is_coefficient, start),
        )

    @lazy
    def _rows(self) -> FamilyRows:
        frame = self.frame
        class_count = len(frame.classes or ())
        return FamilyRows(frame.predictors, frame.response, frame.data, class_count, frame.spread)
