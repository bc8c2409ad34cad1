"""Puts the sentences of the methods paragraph in order."""

from importlib.metadata import version

from regstudio.export.methods.data import (
    data_sentences,
    row_sentences,
    source_sentences,
    unknown_sentences,
)
from regstudio.export.methods.inference import inference_sentences
from regstudio.export.methods.model import choice_sentences, fitting_sentence, parameter_sentences
from regstudio.export.methods.noise import noise_sentences, weight_sentences
from regstudio.export.methods.outcome import ending_sentences, verdict_sentences
from regstudio.export.source import ExportSource


def as_methods(source: ExportSource) -> str:
    """Write one paragraph on the model, the noise, the rows, the intervals and the program."""
    result = source.result
    sentences = [
        fitting_sentence(result),
        *source_sentences(source),
        *data_sentences(result),
        *noise_sentences(result.fit),
        *weight_sentences(result.fit.frame),
        *parameter_sentences(result),
        *row_sentences(result, source.dataset, source.unknowns),
        *ending_sentences(result),
        *verdict_sentences(result),
        *inference_sentences(result),
        *unknown_sentences(source.unknowns),
        *choice_sentences(result),
        f"The analysis was done with regstudio {version('regstudio')}.",
    ]
    return " ".join(sentences) + "\n"
