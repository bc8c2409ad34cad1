"""Solves min Σ w (y − Xθ)² to the accuracy that float64 input allows.

X is centered to C, and a triangular T is found for which Z = CT is orthonormal under the
weights. Then θ is refined by θ += T TᵀCᵀW(y − Cθ), and (CᵀWC)⁻¹ = T Tᵀ. A large,
well-conditioned problem takes T from the Cholesky factor of CᵀWC and works in float64. Any
other takes a rough T from a QR, and does every product with C in two-float arithmetic.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.data.table import Floats, Indices
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.linear.centering import Centering, centering_of
from regstudio.fitting.linear.rank import Rank, rank_of
from regstudio.fitting.sample import Sample
from regstudio.models.design_matrix import BLOCK_ROWS
from regstudio.models.twofloat import TwoFloat

EPSILON = float(np.finfo(np.float64).eps)
QUICK_CONDITION = 1e3
"""The most that the quick path accepts for the scaled [C y]ᵀW[C y]: it loses 3 digits of 16."""
MAX_REFINEMENTS = 8


@dataclass(frozen=True, eq=False)
class Basis:
    """Z = C · rough · polish, where the first product is where digits could be lost."""

    centering: Centering
    kept: Indices
    rough: Floats
    polish: Floats
    precise: bool

    def centered(self, block: TwoFloat) -> TwoFloat:
        if self.precise:
            return self.centering.exactly(block)[:, self.kept]
        return TwoFloat.of(self.centering.quickly(block))

    def product(self, left: TwoFloat, right: TwoFloat) -> TwoFloat:
        return left @ right if self.precise else TwoFloat.of(left.high @ right.high)

    def orthonormal(self, centered: TwoFloat) -> Floats:
        return self.product(centered, TwoFloat.of(self.rough)).high @ self.polish


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The minimum, for the columns of X that are kept."""

    sample: Sample
    basis: Basis
    redundant: dict[int, Floats]
    coefficients: TwoFloat
    """Of C, as one column."""
    residuals: Floats

    @property
    def kept(self) -> Indices:
        return self.basis.kept

    @cached_property
    def uncentering(self) -> Floats:
        return self.basis.centering.uncentering(self.kept)

    @cached_property
    def estimates(self) -> Floats:
        return (TwoFloat.of(self.uncentering) @ self.coefficients).high[:, 0]

    @cached_property
    def centered_root(self) -> Floats:
        """T, with T Tᵀ = (CᵀWC)⁻¹."""
        return self.basis.rough @ self.basis.polish

    @cached_property
    def root(self) -> Floats:
        """M, with M Mᵀ = (XᵀWX)⁻¹."""
        rough = TwoFloat.of(self.uncentering) @ TwoFloat.of(self.basis.rough)
        return rough.high @ self.basis.polish

    @cached_property
    def triangle(self) -> Floats:
        """R = T⁻¹, with RᵀR = CᵀWC."""
        return np.asarray(np.linalg.inv(self.centered_root))

    @cached_property
    def rss(self) -> float:
        rss = float(self.sample.weights @ self.residuals**2)
        return rss if rss > EPSILON**3 * self.sample.size else 0.0

    @cached_property
    def is_perfect(self) -> bool:
        """Whether the residuals are no more than the rounding of y."""
        no_freedom = len(self.sample) == len(self.kept)
        return no_freedom or self.rss <= EPSILON**2 * self.sample.size

    @property
    def total(self) -> float:
        return self.sample.total

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def information(self) -> Floats:
        return np.eye(self.rank)

    @cached_property
    def sizes(self) -> Floats:
        sizes = np.zeros(len(self.sample.parameters))
        sizes[self.kept] = np.hypot.reduce(self.factor[:, self.kept], axis=0, initial=0.0)
        return sizes

    @cached_property
    def factor(self) -> Floats:
        """A, with AᵀA = XᵀWX, for the redundant columns too."""
        factor = np.zeros((self.rank, len(self.sample.parameters)))
        factor[:, self.kept] = own = self.triangle @ self.basis.centering.recentering(self.kept)
        for index in self.redundant:
            factor[:, index] = own @ self.combination(index)
        return factor

    def direction_of(self, slopes: Floats) -> Floats | None:
        return None if slopes[list(self.redundant)].any() else slopes[self.kept] @ self.root

    def combination(self, index: int) -> Floats:
        """The coefficients of the kept columns of X that a redundant one equals."""
        centering = self.basis.centering
        weights = self.uncentering @ self.redundant[index] * centering.unit[index]
        weights[0] += centering.center[index]
        return np.asarray(weights)

    def locate(self, block: TwoFloat) -> tuple[Floats, Floats]:
        """The fitted values of some rows of X, and their rows of Z."""
        centered = self.basis.centered(block)
        fitted = self.basis.product(centered, self.coefficients).high[:, 0]
        return fitted, self.basis.orthonormal(centered)

    @cached_property
    def orthonormal(self) -> Floats:
        """√w·X made orthonormal, all at once."""
        return np.vstack([z for _, z in self.orthonormal_blocks(Progress())])

    def orthonormal_blocks(self, progress: Progress) -> Iterator[tuple[slice, Floats]]:
        """√w·Z, a block at a time."""
        for rows, block in _blocks(self.sample, progress):
            z = self.basis.orthonormal(self.basis.centered(block))
            yield rows, z * np.sqrt(self.sample.weights[rows, None])


def solve(sample: Sample, progress: Progress) -> LeastSquares:
    centering = centering_of(sample, progress)
    basis = _quick_basis(sample, centering, progress) if len(sample) > BLOCK_ROWS else None
    redundant: dict[int, Floats] = {}
    if basis is None:
        basis, redundant = _precise_basis(sample, centering, progress)
    return LeastSquares(sample, basis, redundant, *_refine(sample, basis, progress))


def stacked_triangle(blocks: Iterator[Floats]) -> Floats:
    """The R of a QR of the blocks, one above the other."""
    triangle = np.asarray(np.linalg.qr(next(blocks), mode="r"))
    for block in blocks:
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, block]), mode="r"))
    return triangle


def _blocks(sample: Sample, progress: Progress) -> Iterator[tuple[slice, TwoFloat]]:
    for rows in sample.matrix.blocks():
        progress.report("Solving", rows.start / len(sample))
        yield rows, sample.matrix.block(rows)


def _level(sample: Sample) -> float:
    return float(np.average(sample.y, weights=sample.weights)) * sample.formula.intercept


def _quick_basis(sample: Sample, centering: Centering, progress: Progress) -> Basis | None:
    count, level = len(centering.unit), _level(sample)
    gram = np.zeros((count + 1, count + 1))
    for rows, block in _blocks(sample, progress):
        joined = np.vstack([centering.quickly(block).T, sample.y[rows] - level])
        joined *= np.sqrt(sample.weights[rows])
        gram += joined @ joined.T
    sizes = np.sqrt(np.diag(gram))
    if not sizes.all() or np.linalg.cond(gram / np.outer(sizes, sizes)) > QUICK_CONDITION:
        return None
    rough = np.linalg.inv(np.linalg.cholesky(gram[:count, :count]).T)
    return Basis(centering, np.arange(count), rough, np.eye(count), precise=False)


def _precise_basis(
    sample: Sample, centering: Centering, progress: Progress
) -> tuple[Basis, dict[int, Floats]]:
    root_weights = np.sqrt(sample.weights[:, None])
    triangle = stacked_triangle(
        centering.quickly(block) * root_weights[rows] for rows, block in _blocks(sample, progress)
    )
    rank = rank_of(triangle, sample, centering)
    _check_rank(sample, rank)
    basis = Basis(centering, rank.kept, rank.inverse, np.eye(len(rank.kept)), precise=True)
    gram = np.zeros_like(basis.polish)
    for rows, block in _blocks(sample, progress):
        z = basis.orthonormal(basis.centered(block)) * root_weights[rows]
        gram += z.T @ z
    return replace(basis, polish=np.linalg.inv(np.linalg.cholesky(gram).T)), rank.redundant


def _check_rank(sample: Sample, rank: Rank) -> None:
    if rank.redundant and len(rank.kept) == sample.formula.intercept:
        name = sample.matrix.design.names[min(rank.redundant)]
        raise InputError(
            f"{name} is constant: it is the same in every row used, so it cannot explain "
            f"{sample.response.label}. Choose another column."
        )


def _refine(sample: Sample, basis: Basis, progress: Progress) -> tuple[TwoFloat, Floats]:
    start = np.zeros((len(basis.kept), 1))
    start[0] = _level(sample) * basis.centering.unit[0]
    coefficients, rough = TwoFloat.of(start), TwoFloat.of(basis.rough)
    residuals = np.empty(len(sample))
    previous = np.inf
    for _ in range(MAX_REFINEMENTS if basis.precise else 2):
        slope = TwoFloat.of(np.zeros_like(start))
        for rows, block in _blocks(sample, progress):
            centered = basis.centered(block)
            rest = _residuals(basis, centered, coefficients, sample.y[rows, None])
            residuals[rows] = rest.high[:, 0]
            weighted = rest * TwoFloat.of(sample.weights[rows, None]) if sample.weighting else rest
            slope += basis.product(centered.transposed, weighted)
        move = basis.polish.T @ (rough.transposed @ slope).high
        coefficients += rough @ TwoFloat.of(basis.polish @ move)
        size = float(np.linalg.norm(move))
        if (
            size <= EPSILON * np.sqrt(sample.weights @ residuals**2 / len(sample))
            or size > previous
        ):
            break
        previous = size / 4
    return coefficients, residuals


def _residuals(basis: Basis, centered: TwoFloat, coefficients: TwoFloat, y: Floats) -> TwoFloat:
    """The first column, which is usually the intercept, is taken off first: y may be far from 0."""
    rest = TwoFloat.of(y) - centered[:, :1] * coefficients[:1]
    return rest - basis.product(centered[:, 1:], coefficients[1:])
