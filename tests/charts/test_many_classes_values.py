"""The plots of three classes, against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from regstudio.charts.chart import DensityImage, LabelSet, Line, Points

MULTINOMIAL = {"family": "multinomial"}
NAMES = ["high", "low", "middle"]


@pytest.fixture
def table(trial):
    return trial.assign(kind=np.array(NAMES)[[1, 2, 0]][np.digitize(trial.y, [15, 21])])


def softmax_of(table, columns, weights=None):
    model = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12)
    return model.fit(table[columns].to_numpy(), table.kind, weights)


def test_the_maps_boundaries_are_where_the_two_likeliest_classes_tie(table, chart, layers):
    table["w"] -= table.w.groupby(table.kind).transform("mean") - 1
    drawn = chart(table, "kind ~ w + x + z", "map", MULTINOMIAL)
    model = softmax_of(table, ["w", "x", "z"])
    assert (drawn.x.label, drawn.y.label) == ("x", "z")  # w tells the classes apart least
    assert f"At w = {table.w.mean():.4g}" in drawn.caption

    def probabilities(x, z):
        return model.predict_proba(np.column_stack(np.broadcast_arrays(table.w.mean(), x, z)))

    (boundary,) = layers(drawn, Line)
    is_drawn = np.isfinite(boundary.x)
    _, second, first = np.sort(probabilities(boundary.x[is_drawn], boundary.y[is_drawn])).T
    assert is_drawn.sum() > 100
    assert_allclose(first, second, atol=0.02)
    for code, shade in enumerate(layers(drawn, DensityImage)):
        row, column = np.unravel_index(shade.opacities.argmax(), shade.opacities.shape)
        x, z = (np.linspace(*axis.limits, 70) for axis in (drawn.x, drawn.y))
        assert probabilities([x[column]], z[row]).argmax() == code == shade.color
        (points,) = layers(drawn, Points, color=code)
        assert_allclose(points.x, table.x[table.kind == NAMES[code]])


def test_many_classes_are_named_in_their_regions(table, chart, layers):
    table["kind"] = (table.y.rank() * 6 // 81).astype(int)
    (names,) = layers(chart(table, "kind ~ x + z", "map", MULTINOMIAL), LabelSet)
    called = softmax_of(table, ["x", "z"]).predict([(one.x, one.y) for one in names.labels])
    assert [one.text for one in names.labels] == [*map(str, called)] == list("012345")


def test_the_map_starts_with_no_boundary_and_follows_the_descent(table, chart, layers):
    options = {**MULTINOMIAL, "method": "gd", "max_steps": 30}
    start, early, late = (
        layers(chart(table, "kind ~ x + z", "map", options, step=step), Line)[0].x
        for step in (0, 2, 30)
    )
    assert np.isnan(start).all()
    assert abs(np.nanmean(early) - np.nanmean(late)) > 0.01


def test_the_curves_are_the_probabilities_along_one_predictor(table, chart, layers):
    drawn = chart(table, "kind ~ x + z", "probabilities", MULTINOMIAL, x="column:z")
    model = softmax_of(table, ["x", "z"])
    for code in range(3):
        (curve,) = layers(drawn, Line, color=code)
        rows = np.column_stack([np.full(len(curve.x), table.x.mean()), curve.x])
        assert_allclose(curve.y, model.predict_proba(rows)[:, code], atol=1e-7)


def test_along_a_category_the_probabilities_are_its_shares(table, chart, layers):
    drawn = chart(table, "kind ~ g", "probabilities", MULTINOMIAL)
    (bars,) = layers(drawn, Line, color=0)
    assert_allclose(bars.y[::3], (table.kind == "high").groupby(table.g).mean(), atol=1e-6)


@pytest.mark.parametrize("family", ["multinomial", "binomial"])
def test_the_confusion_table_counts_each_class_by_its_prediction(table, chart, layers, family):
    if family == "binomial":
        table = table[table.kind != "low"]
    drawn = chart(table, "kind ~ x", "classes", {"family": family, "weights": "repeats"})
    called = softmax_of(table, ["x"], table.repeats).predict(table[["x"]].to_numpy())
    expected = metrics.confusion_matrix(table.kind, called, sample_weight=table.repeats)
    counts = np.zeros_like(expected)
    for label in layers(drawn, LabelSet)[0].labels:
        observed = drawn.x.categories.index(drawn.y.categories[label.y])
        counts[observed, label.x] = int(label.text)
    assert_allclose(counts, expected)
    assert drawn.caption.startswith(f"Accuracy {np.trace(expected) / expected.sum():.1%}")
