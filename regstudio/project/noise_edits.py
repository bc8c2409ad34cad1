"""Keeps a fit's errors in X and its spread in step with other edits."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from regstudio.data.table import Table
from regstudio.expressions.parser import renamed
from regstudio.expressions.tokens import quote_name
from regstudio.expressions.tree import Call, names, walk
from regstudio.feedback.errors import InputError
from regstudio.fitting.request.noise import against_spread, against_x_errors
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.resolve.frame import statement_of
from regstudio.models.terms import Formula


def noise_implied(
    old: FitSpec, changes: Mapping[str, Any], chosen: Mapping[str, Any], table: Table
) -> dict[str, Any]:
    """Return the further changes that keep errors in X and a spread from clashing with the rest.

    `changes` are all so far, and `chosen` those that the user made, to which the rest yield.
    """
    if chosen.get("spread"):
        implied: dict[str, Any] = {"sigma": None, "x_sigma": {}, "summed": False}
        if old.loss == "mse" or old.method == "ols":
            implied |= {"loss": None, "method": old.method.replace("ols", "auto")}
        if "fitted(" in (old.weights or ""):
            implied["weights"] = None
        return implied
    if not (old.spread or old.x_sigma):
        return {}

    without: dict[str, Any] = {**changes, "spread": None, "x_sigma": {}}
    plain = replace(old, **without)
    implied = {}
    if chosen.get("x_sigma") or against_spread(plain):
        implied["spread"] = None
    implied["x_sigma"] = {} if against_x_errors(plain) else _still_used(old.x_sigma, plain, table)
    return implied


def noise_respelled(
    spec: FitSpec, old: str, new: str, respell: Callable[[str], str]
) -> dict[str, Any]:
    """Return the options `x_sigma` and `spread` for when the column `old` is called `new`."""
    x_sigma = {new if name == old else name: respell(sd) for name, sd in spec.x_sigma.items()}
    spread = spec.spread
    if spread and spread.strip() == old:
        spread = quote_name(new)
    elif spread:
        if new != old and renamed(spread, new.__eq__, old) != spread:
            raise InputError(
                f"{new} already stands for something in {spread}. Choose another name."
            )
        spread = renamed(spread, old.__eq__, new)
    return {"x_sigma": x_sigma, "spread": spread}


def _still_used(x_sigma: Mapping[str, str], spec: FitSpec, table: Table) -> dict[str, str]:
    """Keep the errors of the columns that are still numeric predictors, if the model is valid."""
    with suppress(InputError):
        statement = statement_of(table, spec)
        factors = statement.factors if isinstance(statement, Formula) else []
        calls = (node for factor in factors for node in walk(factor) if isinstance(node, Call))
        categories = names(*(call for call in calls if call.function in ("C", "factor")))
        numeric = set(statement.predictors) - {*categories, *names(statement.response)}
        return {name: sd for name, sd in x_sigma.items() if name in numeric}
    return dict(x_sigma)
