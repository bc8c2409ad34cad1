"""What to write here in place of what R has and this language does not."""

_SPLINE = "For a smooth curve, write a natural spline such as ns(x, 4). A larger number bends more."
_REFERENCE = 'To choose the reference level, write C(g, ref="b").'
_COLUMN = "Write the column's name alone: x, not d$x. An unusual name goes in `backticks`."
_TERM = "It makes a term, so it stands by itself on the right of a ~."

RANDOM_EFFECTS = (
    "There are no random effects, such as (1 | g). To give each group its own intercept, write "
    "+ C(g). To fit each group apart, choose g as the groups (by)."
)
GROUPS = (
    "A | does not give groups here. Leave it out, and choose that column as the groups (by). "
    "A condition goes inside I()."
)

FOR_FUNCTIONS = {
    **dict.fromkeys(("s", "te", "bs", "rcs", "lo", "pspline"), _SPLINE),
    **dict.fromkeys(("relevel", "reorder"), _REFERENCE),
    **dict.fromkeys(("ordered", "as.ordered"), "Write C(g), which compares levels with the first."),
    **dict.fromkeys(("C", "factor", "as.factor", "poly", "ns", "offset"), _TERM),
    **dict.fromkeys(("Error", "strata"), "Write C(g), or choose g as the groups (by)."),
    **dict.fromkeys(("as.numeric", "as.integer"), "A number or a condition needs no conversion."),
    "I": "It is needed only around a whole term, so leave it out.",
    "c": "There are no vectors.",
    "cut": 'Write the classes with if, as in if(x < 5, "low", "high").',
    "interaction": "Write a:b.",
    "is.na": "Write is_missing(x).",
    "ceiling": "Write ceil(x).",
    "qlogis": "Write log(p/(1 - p)).",
    "SSasymp": "Write y = decay_to_plateau(x).",
    "SSbiexp": "Write y = two_phase_decay(x).",
    "SSfol": "Write y = oral_dose(time, dose).",
    "SSfpl": "Write y = boltzmann_sigmoid(x).",
    "SSgompertz": "Write y = gompertz(x).",
    "SSlogis": "Write y = logistic_growth(x).",
    "SSmicmen": "Write y = michaelis_menten(x).",
}
"""The advice for each function that cannot be evaluated, by its name."""

FOR_NAMES = dict.fromkeys(("TRUE", "FALSE"), "Write 1 for TRUE and 0 for FALSE.")
"""The advice for each name that is no column."""

FOR_SYMBOLS = {
    "$": _COLUMN,
    "[": _COLUMN,
    "::": "Leave out the package: write ns(x, 4), not splines::ns(x, 4).",
    "%in%": 'Write g == "a" or g == "b". To nest b within a, write the terms a + a:b.',
    "%%": "For the remainder, write a - b*floor(a/b).",
    "%/%": "Write floor(a/b).",
}
"""The advice for each symbol that has no meaning here."""
