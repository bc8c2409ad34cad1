"""A family whose responses may be known only to lie between the details `low` and `high`.

An exact row contributes its density, and any other the probability between its limits. The frame's
y is then only a stand-in, for starts and for axes: the one limit, or the middle of two.
"""

from copy import copy
from functools import cache

from regstudio.feedback.errors import InputError
from regstudio.models.families.family import Family


@cache
def censored(family: Family, is_from_the_right: bool) -> Family:
    """Return the family for censored responses that has this one's noise.

    `is_from_the_right` promises that every limit is a lower one, which saves most of the work.
    """
    if not family.has_response:
        raise InputError("A typed likelihood takes no limits. Write them into it with if().")
    if family.tails is None:
        raise InputError(
            f"The {family.title} distribution takes no limits. Censoring is for continuous "
            "measurements and lifetimes, not for counts or classes. Choose another."
        )
    tails = family.tails
    between = tails.past_low if is_from_the_right else tails.between(family.support.ends)
    if family.weights_are_frequencies:
        between = f"w*({between})"
    changed = copy(family)
    changed.log_likelihood = f"if(low == high, {family.log_likelihood}, {between})"
    changed.is_censored = True
    changed.reduces_to_squares = False
    changed.mean_sets_spread = False
    return changed
