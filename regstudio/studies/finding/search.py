"""The search for new equations.

It keeps every form that it has fitted. Each round takes a few of the best that it has not yet
taken, and fits their `edits` and what `growth` proposes. A simple form that fits poorly is often
one step from the right one. So "best" is judged at several temperatures, of which the higher care
less for the fit, and also among the forms of each size.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, cycle, islice, product

import numpy as np

from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.studies.finding.atoms import Atoms
from regstudio.studies.finding.edits import simplifications, variations
from regstudio.studies.finding.form_fits import FittedForm, FormFitter
from regstudio.studies.finding.form_values import ScaledRows
from regstudio.studies.finding.forms import (
    BRACKET,
    Sum,
    Term,
    charge_of,
    factors_in,
    key_of,
    parameters_of,
)
from regstudio.studies.finding.growth import TEMPERATURE, Proposal, grown, rough_costs
from regstudio.studies.finding.linearizing import linearized
from regstudio.studies.finding.normal_form import normalized
from regstudio.studies.finding.pairs import paired

TEMPERATURES = (1.0, 5.0, 25.0)
"""The choice of a form takes turns with these."""
ANY_SIZE = 0
LARGEST_SIZE = 5
"""A round takes the best form of any size, and the best with each number of parameters to this."""
ALLOWANCE = 12
"""What each size may spend in a round. A form costs about its number of parameters, squared."""
MAX_PARAMETERS = 9

FIRST_VARIATIONS = 100
LINEARIZED = 150
"""How many variations, and how many linearized forms, are fitted before the first round."""
FIRST_BREADTH = 40
BREADTHS = {1: 10, 2: 7, 3: 5}
BREADTH = 4
"""How many functions are tried at a site: in the constant, in a small form, and in any other."""
PROPOSALS_A_BREADTH = 7
PAIRS_A_ROUND = 15
"""The pairs of functions tried in a round, and eight times as many while no small form fits."""

MAX_TRIES = 3
PROMISING = 0.8
"""A form is fitted again from a start that promises this share of its RSS, but only so often."""
FIRST_STEPS = 5
FURTHER_STEPS = 20
ATOMS_AN_EVALUATION = 600
"""Scoring so many atoms at a site is as much work as evaluating a form once."""


class FormSearch:
    """The forms that have been fitted so far, and the work that this took."""

    def __init__(self, rows: ScaledRows, seed: int, progress: Progress) -> None:
        self.rows = rows
        self.fitted: dict[str, FittedForm] = {}
        self._progress = progress
        self._fitter = FormFitter(rows, progress)
        self._atoms = Atoms(rows, np.random.default_rng(seed))
        self._pairs = paired(rows, self._atoms, progress)
        self._tries: Counter[str] = Counter()
        self._credits: Counter[int] = Counter()
        self._temperatures = [cycle(TEMPERATURES) for _ in range(LARGEST_SIZE + 1)]
        self._queues: dict[tuple[float, int], list[tuple[float, str]]] = defaultdict(list)
        """A heap of costs and keys, for each temperature and size."""
        self._taken: dict[str, float] = {}
        """The RSS that each form had when it was taken."""
        self._sites = 0
        self._best_size = 1
        self._best_score = math.inf
        self._begin()

    @property
    def work(self) -> float:
        """The work so far, in evaluations of a form."""
        atoms = self._sites * len(self._atoms.values)
        return self._fitter.evaluations + atoms / ATOMS_AN_EVALUATION

    def advance(self) -> bool:
        """Do one round, and say whether there was anything left to do."""
        parents = []
        for size in range(ANY_SIZE, min(self._best_size + 1, LARGEST_SIZE) + 1):
            self._credits[size] += ALLOWANCE
            while self._credits[size] > 0 and (one := self._take(size)):
                # Large forms take long to grow. Those of one parameter are many and much alike.
                self._credits[size] -= 30 if size == 1 else max(one.parameters, 3) ** 2
                parents.append(one)
        is_unexplained = self._best_size >= LARGEST_SIZE
        forms = self._new(islice(self._pairs, PAIRS_A_ROUND * (8 if is_unexplained else 1)))
        for parent in parents:
            edited = (*simplifications(parent.terms), *variations(parent.terms))
            forms += self._new(Proposal(terms, parent.rss) for terms in edited)
            forms += self._grown(parent, BREADTHS.get(parent.parameters, BREADTH))
        self._fit(forms)
        return bool(parents) or min(self._credits.values()) <= 0

    def _begin(self) -> None:
        """Fit the products of powers, the functions one at a time, and the linearized forms."""
        plain = self._atoms.families[: self._atoms.plain]
        self._fit(self._new(Proposal((Term(1.0, one),), 0.0) for one in plain))
        self._fit(self._grown(self.fitted[key_of((Term(1.0),))], FIRST_BREADTH))
        varied = [
            Proposal(terms, one.rss)
            for one in self.fitted.values()
            for terms in variations(one.terms)
        ]
        self._fit(self._new(varied, FIRST_VARIATIONS))
        self._fit(self._new(linearized(self.rows, self._atoms, self._progress), LINEARIZED))

    def _take(self, size: int) -> FittedForm | None:
        """Return the best form of a size that has not been taken as it is now."""
        queue = self._queues[next(self._temperatures[size]), size]
        while queue:
            one = self.fitted[heapq.heappop(queue)[1]]
            if one.rss < PROMISING * self._taken.get(one.key, math.inf) and is_sound(one):
                self._taken[one.key] = one.rss
                return one
        return None

    def _grown(self, parent: FittedForm, breadth: int) -> list[Sum]:
        self._progress.give_way()
        by_site = grown(parent, self._atoms, breadth)
        self._sites += len(by_site)
        return self._new(chain.from_iterable(by_site), PROPOSALS_A_BREADTH * breadth)

    def _new(self, proposals: Iterable[Proposal], most: int | None = None) -> list[Sum]:
        """Return the most promising proposals that are worth a fit, in their standard forms."""
        limit = min(MAX_PARAMETERS, self.rows.problem.max_parameters)
        found: dict[str, tuple[float, Sum]] = {}
        for proposal in proposals:
            self._progress.give_way()
            terms = normalized(proposal.terms)
            if terms is None or parameters_of(terms) > limit:
                continue
            key = key_of(terms)
            known = self.fitted.get(key)
            if self._tries[key] >= MAX_TRIES or (known and known.rss * PROMISING < proposal.rss):
                continue
            cost = self._cost(terms, proposal.rss, TEMPERATURE)
            if key not in found or cost < found[key][0]:
                found[key] = (cost, terms)
        keys = sorted(found, key=lambda key: found[key][0])[:most]
        self._tries.update(keys)
        return [found[key][1] for key in keys]

    def _cost(self, terms: Sum, rss: float, temperature: float) -> float:
        rss = max(rss, self.rows.problem.rounding) / self.rows.rss_scale
        return float(rough_costs(rss, parameters_of(terms), charge_of(terms), temperature))

    def _fit(self, forms: list[Sum]) -> None:
        """Take a few steps with every form, and more with the best third of each size."""
        begun = [one for one in self._fitter.fit(forms, FIRST_STEPS, 1e-3) if one.rss < math.inf]
        begun.sort(key=lambda one: self._cost(one.terms, one.rss, TEMPERATURE))
        places = Counter(one.parameters for one in begun)
        hopeful = []
        for one in begun:
            if places[one.parameters] > 0:
                places[one.parameters] -= 3
                hopeful.append(one.terms)
            else:
                self._record(one)
        for one in self._fitter.fit(hopeful, FURTHER_STEPS, 1e-4):
            self._record(one)

    def _record(self, one: FittedForm) -> None:
        known = self.fitted.get(one.key)
        if not one.rss < (known.rss if known else math.inf):
            return
        self.fitted[one.key] = one
        if one.score < self._best_score:
            self._best_score = one.score
            self._best_size = one.parameters
        for temperature, size in product(TEMPERATURES, (ANY_SIZE, one.parameters)):
            entry = (self._cost(one.terms, one.rss, temperature), one.key)
            heapq.heappush(self._queues[temperature, size], entry)


@quietly
def is_sound(fitted: FittedForm) -> bool:
    """Say whether a form has no plain pole among the rows, and no wave with a hidden phase.

    A wave that is many cycles from its zero can take any phase by a slight change in its rate. It
    would then seem to need one parameter fewer than it does.
    """
    for factor in factors_in(fitted.terms):
        if factor.function == BRACKET and factor.exponent < 0:
            base = fitted.rows.base(factor)
            if base.min() < 0 < base.max():
                return False
        elif factor.function in ("sin", "cos") and factor.terms[0].factors:
            angles = np.abs(fitted.rows.total(factor.terms))
            if angles.min() > math.tau + np.ptp(angles):
                return False
    return True
