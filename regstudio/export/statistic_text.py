"""The label of each statistic of a fit, and how its value is written."""

import math

from regstudio.feedback.digits import (
    UNDEFINED,
    following,
    p_value_text,
    short,
    significant,
    without_rounding_error,
)
from regstudio.fitting.fit import Fit

STATISTICS = {
    "deviance": ("Deviance", "Twice the log-likelihood lost against a fit through every row."),
    "accuracy": ("Accuracy", "The share of the rows whose own class is the most probable one."),
    "log_loss": ("Log loss", "The mean of −log p, where p is the probability of a row's class."),
    "mse": ("MSE", "Mean squared error: the residual sum of squares divided by N."),
    "r_squared": ("R²", "The share of the variation in Y that the model explains."),
    "log_likelihood": (
        "Log-likelihood",
        "With its constants. Higher is better.",
    ),
    "aic": ("AIC", "Fit against size, for models of the same rows. Lower is better."),
    "strength": ("λ", "The strength of the penalty."),
    "effective_df": (
        "Effective df",
        "How many free coefficients the shrunken ones are worth. The AIC counts these.",
    ),
    "chi_squared": ("χ²", "The sum of the squared residuals, each in units of its σ."),
    "reduced_chi_squared": ("Reduced χ²", "χ² per degree of freedom: near 1 if all is well."),
    "chi_squared_p_value": ("p of χ²", "How often a right model, with these σ, fits this badly."),
    "adjusted_r_squared": ("Adjusted R²", "R² with a penalty for each parameter."),
    "residual_sd": ("Residual SD", "The typical size of a residual: √(RSS / residual df)."),
    "rss": ("RSS", "The residual sum of squares."),
    "residual_df": ("Residual df", "The observations less the coefficients."),
    "f_statistic": ("F", "Tests all the terms together against a model with none."),
    "f_p_value": ("p of F", "How often F would be this large if no term mattered."),
    "lack_of_fit_f": (
        "Lack-of-fit F",
        "How far the replicates' means lie from the fit, against their own scatter.",
    ),
    "lack_of_fit_df": ("Lack-of-fit df", "The sets of replicates less the coefficients."),
    "pure_error_df": ("Pure error df", "The observations less the sets of replicates."),
    "lack_of_fit_p_value": (
        "p of lack of fit",
        "How often a right model misses the replicates' means by this much.",
    ),
    "null_deviance": ("Null deviance", "The deviance of a model with no terms."),
    "lr_statistic": (
        "Likelihood ratio χ²",
        "Tests all the terms together: the deviance they save.",
    ),
    "lr_p_value": (
        "p of likelihood ratio",
        "How often it would be this large if no term mattered.",
    ),
    "auc": ("AUC", "How often an event gets a higher probability than a row that is none."),
    "censored_rows": ("Censored rows", "The rows that are known only to lie between limits."),
    "dispersion": (
        "Dispersion",
        "The variance of the counts over what the noise allows: near 1 if it suits.",
    ),
    "aicc": ("AICc", "AIC corrected for a small number of rows."),
    "bic": ("BIC", "Like AIC, with a heavier penalty for each parameter."),
    "test_n": ("Test rows", "The rows of the test file that were scored. None of them is fitted."),
    "test_mse": ("Test MSE", "The mean squared error on the test file, without weights."),
    "test_r_squared": ("Test R²", "R² on the test file. Below 0, its own mean would do better."),
    "test_weighted_mse": ("Test weighted MSE", "The MSE on the test file, with its own weights."),
    "test_log_loss": ("Test log loss", "Minus the mean log-likelihood of the test file's rows."),
    "test_accuracy": ("Test accuracy", "The share of the test rows whose class is the likeliest."),
    "test_auc": ("Test AUC", "The AUC on the test file."),
}
"""The label and the meaning of each statistic, in the order of display."""


def statistic_label(fit: Fit, key: str) -> str:
    """Return a statistic's label, marked as weighted where the weights change its meaning."""
    label = STATISTICS[key][0]
    if fit.frame.weighting and key in ("mse", "rss", "residual_sd"):
        return f"{label} (weighted)"
    return label


def statistic_text(key: str, value: float) -> str:
    """Format a statistic's value with the digits that suit its kind."""
    if math.isnan(value):
        return UNDEFINED
    if key.endswith("p_value"):
        return p_value_text(value)
    if key.endswith(("_df", "_rows", "_n")):
        return f"{round(value, 2):,}".removesuffix(".0")
    if key == "strength":
        return short(value, 6)
    if key.endswith("r_squared"):
        value = without_rounding_error(value, 1)
    if key.endswith("r_squared") and 0.999 < value < 1 - 1e-12:
        return following(value, 1 - value)  # enough digits to tell it from 1
    is_on_log_scale = key in ("log_likelihood", "aic", "aicc", "bic", "deviance", "null_deviance")
    if is_on_log_scale and abs(value) < 1e9:
        return f"{value:z.2f}".replace("-", "−")  # only their differences mean anything
    return significant(value)
