"""NIST's linear sets, for nist_digits.py."""

import re

import numpy as np
import statsmodels.api as sm
from nist_scores import digits, print_table
from scipy import linalg
from sklearn.linear_model import LinearRegression

import regstudio

CERTIFIED_DIGITS = 15
NOT_APPLICABLE = "–"


def by_scikit_learn(design, y, has_intercept, **options):
    """It fits the intercept itself, by centering."""
    model = LinearRegression(fit_intercept=has_intercept, **options)
    model.fit(design[:, has_intercept:], y)
    return [model.intercept_] * has_intercept + list(model.coef_)


def scores(text):
    """The digits of the estimates, and of the standard errors, each by who computed them."""
    certified = re.findall(r"^\s*B(\d+)\s+(\S+)\s+(\S+)\s*$", text, re.MULTILINE)
    powers, *truths = np.array(certified, float).T
    y, *x = np.loadtxt(text.rsplit("Data:", 1)[1].splitlines()[1:]).T
    has_intercept, degree, polynomial = bool(powers[0] == 0), int(powers[-1]), None
    if len(x) > 1:
        model, design = "y ~ .", np.column_stack([np.ones_like(y), *x])
    else:
        model, design = f"y ~ {has_intercept:d} + poly(x0, {degree})", x[0][:, None] ** powers
        if has_intercept:
            polynomial = np.polynomial.Polynomial.fit(x[0], y, degree).convert().coef
    data = {"y": y} | {f"x{n}": column for n, column in enumerate(x)}
    ours = regstudio.fit(data, model).to_dict()["parameters"]
    default, by_qr = sm.OLS(y, design).fit(), sm.OLS(y, design).fit(method="qr")
    estimates = {
        "regstudio": [parameter["estimate"] for parameter in ours],
        "numpy `lstsq`": np.linalg.lstsq(design, y)[0],
        "numpy `Polynomial.fit`": polynomial,
        "scipy `lstsq`": linalg.lstsq(design, y)[0],
        "statsmodels": default.params,
        "statsmodels, QR": by_qr.params,
        "scikit-learn": by_scikit_learn(design, y, has_intercept),
        "scikit-learn, `tol=0`": by_scikit_learn(design, y, has_intercept, tol=0),
    }
    errors = {
        "regstudio": [parameter["std_error"] for parameter in ours],
        "statsmodels": default.bse,
        "statsmodels, QR": by_qr.bse,
    }
    return [
        {
            who: NOT_APPLICABLE if got is None else digits(got, truth, CERTIFIED_DIGITS)
            for who, got in answers.items()
        }
        for answers, truth in zip((estimates, errors), truths, strict=True)
    ]


def report(sets):
    tables = zip(*map(scores, sets.values()), strict=True)
    for title, table in zip(("Estimates", "Standard errors"), tables, strict=True):
        rows = {name: list(row.values()) for name, row in zip(sets, table, strict=True)}
        rows["**Worst**"] = [
            min((cell for cell in column if cell != NOT_APPLICABLE), default=NOT_APPLICABLE)
            for column in zip(*rows.values(), strict=True)
        ]
        print_table([title, *table[0]], rows)
