"""Starts for a likelihood of any form, by selection among values that the data suggest.

A parameter of a likelihood is nearly always a pure number, a value of some column, or a power or a
ratio of the columns' sizes. A few separate populations of such values are improved by replacing
and nudging some at a time, and each one's best is kept.
"""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.objective.objective import Objective

POPULATIONS, GENERATIONS = 4, 10
FOUNDERS, CHILDREN, PARENTS = 600, 150, 8


def evolved(objective: Objective, random: np.random.Generator, progress: Progress) -> Floats:
    frame = objective.model.frame
    assert frame.equation
    finite = (x[np.isfinite(x)] for x in (*frame.equation.inputs, frame.y))
    columns = [x for x in finite if x.any()] or [np.ones(1)]
    limits, count = objective.parameters, len(objective.parameters)

    def fittest(theta: Floats) -> Floats:
        progress.report("Searching for a start")
        theta = limits.clip(np.where(limits.positive, np.abs(theta), theta))
        return np.asarray(theta[np.argsort(objective.terms.values(theta), kind="stable")[:PARENTS]])

    leaders = []
    for _ in range(POPULATIONS):
        parents = fittest(_suggested(columns, (FOUNDERS, count), random))
        for _ in range(GENERATIONS):
            children = parents[random.integers(PARENTS, size=CHILDREN)]
            strength = 10 ** random.uniform(-2, 0, children.shape)
            nudged = children * np.exp(strength * random.normal(size=children.shape))
            fresh, luck = _suggested(columns, children.shape, random), random.random(children.shape)
            children = np.select([luck < 0.25, luck < 0.6], [fresh, nudged], children)
            parents = fittest(np.vstack([parents, children]))
        leaders.append(parents[0])
    return np.array(leaders)


def _suggested(
    columns: list[Floats], shape: tuple[int, ...], random: np.random.Generator
) -> Floats:
    sizes = np.array([size for x in columns for size in (x.std(), np.abs(x).mean()) if size > 0])
    one, other = random.choice(sizes, (2, *shape))
    factor = np.exp(random.normal(size=shape)) * random.choice([1, 1, 1, -1], shape)
    kinds = [
        factor,
        random.random(shape),
        random.choice(np.concatenate(columns), shape),
        factor * one,
        factor / one,
        factor * one**2,
        factor * one / other,
        np.log(one) * random.choice([1, -1], shape),
        np.zeros(shape),
    ]
    return np.asarray(np.choose(random.integers(len(kinds), size=shape), kinds))
