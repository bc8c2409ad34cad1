import io
import json

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication

import regstudio
from regstudio.__main__ import main
from regstudio.charts.chart import Line, Points

LINE = "x,y\n1,3.2\n2,4.9\n3,7.4\n4,8.7\n6,13.3\n7,14.8\n"


def last_layer(user, pane, kind):
    return [layer for layer in user.panes[pane].view.chart.layers if isinstance(layer, kind)][-1]


def test_from_open_to_the_exported_file(user, study, capsys, clock):
    path = user.save(
        "study.csv", study.assign(z=study.z.mask(study.index == 5)).to_csv(index=False)
    )
    user.press("Open a file…")
    user.answer_file_dialog(path)
    assert user.model.model.text == "y ~ x"
    assert "Solved" in user.sees()
    assert len(user.cells(0)) == 60

    user.click_predictor("z")
    assert user.model.model.text == "y ~ x + z"
    assert user.panes[0].view.chart.x.label == "Fitted y"
    assert "1 row was left out because z is empty: row 6." in user.sees()
    user.pick(user.plot_picker(1, "x"), "Intercept")
    assert user.panes[1].view.chart.x.label == "Intercept"

    user.press("Descent")
    assert user.playback.playing
    user.pick(user.bench.playback_bar.speed, "16×")
    clock.frame_milliseconds = 100
    user.bot.waitUntil(lambda: "Converged in" in user.sees())

    for name in ("out.json", "out"):  # a suffix that is typed decides the format
        user.export("Parameters as CSV", user.folder / name)
    expected = regstudio.fit(path, "y ~ x + z", method="gd").to_dict()
    assert main(["fit", str(path), "y ~ x + z", "--method", "gd", "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out) == expected
    assert json.loads((user.folder / "out.json").read_text()) == expected
    assert pd.read_csv(user.folder / "out.csv").to_dict("records") == expected["parameters"]
    user.press("Copy")
    pasted = pd.read_csv(io.StringIO(QApplication.clipboard().text()), sep="\t")
    assert pasted.to_dict("records") == expected["parameters"]


def test_the_plots_and_the_result_move_in_step(user):
    path = user.open(LINE)
    user.press("Descent")
    run = regstudio.fit(path, "y ~ x", method="gd")
    user.press("Play or Pause")
    assert not user.playback.playing
    user.press("Last Step")
    user.press("First Step")
    for button in ["Step Forward"] * 4 + ["Step Back"]:
        user.press(button)
    (intercept, slope), loss = run.trace.loc[3], run.losses[3]
    curve = last_layer(user, 0, Line)
    np.testing.assert_allclose(curve.y, intercept + slope * curve.x)
    head = last_layer(user, 1, Points)
    x = pd.read_csv(path).x
    standardized = (intercept + slope * x.mean(), slope * x.std(ddof=0))
    assert (head.x[0], head.y[0]) == pytest.approx(standardized)
    residuals = user.panes[2].view.chart.layers[-2]
    assert np.mean(residuals.y**2) == pytest.approx(loss)
    assert last_layer(user, 3, Points).y[0] == loss
    assert f"Step 3 of {len(run.trace) - 1}" in user.sees(user.result)
    assert float(user.result.estimates.figures["mse"].text()) == pytest.approx(loss, rel=1e-3)

    slider = user.bench.playback_bar.slider
    user.bot.mouseClick(slider, Qt.MouseButton.LeftButton, pos=slider.rect().center())
    stopped_at = user.playback.index
    assert 3 < stopped_at < len(run.trace) / 2
    user.press("Stop Here")
    assert (user.fit_result.fit.status, user.fit_result.fit.steps) == ("cancelled", stopped_at)
    assert list(user.estimates.values()) == list(run.trace.loc[stopped_at])


def test_a_high_rate_diverges_and_a_button_mends_it(user):
    user.open(LINE)
    user.press("Descent")
    user.type(user.model.engine.rate.field, "1,5")
    assert "too high" not in user.sees()
    user.press("Last Step")
    assert "stable only below 1." in user.sees()
    user.press("Use the rate 0.1")
    assert user.fit_result.fit.converged
    assert user.model.engine.rate.field.text() == "0.1"


def test_the_start_and_standardizing_can_be_changed(user):
    user.open(LINE)
    user.press("Descent")
    user.press("Standardize")
    user.press("Parameters")
    user.type(user.model.parameters.rows["Intercept"].value, "-4")
    user.type(user.model.parameters.rows["x"].value, "7")
    user.type(user.model.engine.max_steps, "5")
    fit = user.fit_result.fit
    assert (list(fit.path[0]), fit.steps, fit.spec.standardize) == ([-4, 7], 5, False)
    user.type(user.model.engine.rate.field, "fast")
    assert "fast" in user.sees(user.bench.banner)
    assert user.fit_result.fit is fit


def test_the_likelihood_arrives_where_ols_does(user):
    user.open(LINE)
    exact = user.estimates | {"sigma": np.sqrt(user.fit_result.statistics["mse"])}
    user.press("MLE")
    assert user.estimates == pytest.approx(exact)
    user.press("Descent")
    assert user.estimates == pytest.approx(exact)
    assert user.fit_result.fit.steps > 30
    user.press("Parameters")
    user.type(user.model.parameters.rows["sigma"].value, "9")
    user.pick(user.model.engine.loss, "MSE")
    assert user.fit_result.fit.converged


def test_a_dropped_file_opens(user):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(user.save("line.csv", LINE))])
    for kind in (QDragEnterEvent, QDropEvent):
        arguments = (
            Qt.DropAction.CopyAction,
            data,
            Qt.MouseButton.LeftButton,
            Qt.KeyboardModifier.NoModifier,
        )
        QApplication.sendEvent(user.window, kind(QPointF(400, 300), *arguments))
    assert list(user.estimates) == ["Intercept", "x"]


@pytest.mark.parametrize(
    ("content", "cause"), [("", "empty"), (bytes(range(256)) * 9, "not")], ids=["empty", "binary"]
)
def test_a_bad_file_leaves_the_open_one_alone(user, content, cause):
    user.open(LINE)
    before = user.fit_result
    user.open(content, "bad.csv")
    assert cause in user.sees(user.bench.banner)
    assert user.fit_result is before


def test_a_bad_model_is_marked_as_it_is_typed_and_shows_no_result(user):
    user.open(LINE)
    user.type(user.model.model, "y ~ lg(x) + x", enter=False)
    (mark,) = user.model.model.editor.extraSelections()
    assert mark.cursor.selectedText() == "lg(x)"
    assert "Did you mean log" in user.sees(user.model)
    user.type(user.model.model, "y ~ q")
    assert "no column named q" in user.sees(user.result)
    assert "R²" not in user.sees()
    assert not user.bench.menus.actions["figure"].isEnabled()
    user.keys("Ctrl+Z")
    assert list(user.estimates) == ["Intercept", "x"]
