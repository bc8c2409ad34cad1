"""The sentences on the noise and the weights."""

from collections.abc import Iterator

from regstudio.export.methods.words import plain
from regstudio.fitting.fit import Fit
from regstudio.fitting.model.frame import ModelFrame


def noise_sentences(fit: Fit) -> Iterator[str]:
    """Name the family, its link and any estimated spread."""
    model = fit.model
    frame = fit.frame
    family = fit.family
    if family.is_regression and not family.is_gaussian:
        link = f", with the {model.link.name} link" if family.has_mean else ""
        yield f"The response was taken to follow the {family.title} distribution{link}."
    elif not model.link.is_identity:
        yield f"The link function was {model.link.name}."
    if frame.event is not None:
        yield f"The modeled probability was {frame.outcome}."
    if frame.spread:
        spread = plain(frame.spread.text(model.noise_names))
        yield (
            f"The noise was taken to be Gaussian, with the standard deviation {spread}, which was "
            "estimated along with the model."
        )
    elif family.is_gaussian and not frame.weighting:
        variance = "" if model.has_robust_errors else ", with constant variance"
        yield f"The noise was taken to be Gaussian{variance}, and no weights were used."


def weight_sentences(frame: ModelFrame) -> Iterator[str]:
    """Say what the weights stand for, and name any known errors in X."""
    if weighting := frame.weighting:
        label = plain(weighting.quantity.label)
        if weighting.known:
            yield f"The standard deviation of the response was taken as known ({label})."
        elif weighting.are_trials:
            yield f"The number of trials in each row was {label}."
        elif weighting.are_frequencies:
            yield f"The number of observations that each row stands for was {label}."
        else:
            yield f"Each row had the relative weight {label}."
    if frame.x_errors:
        for name, sd in frame.x_errors.quantities.items():
            yield f"The standard deviation of {name} was taken as known ({sd.label})."
