"""Three species of iris, by clicking alone."""

import pandas as pd
from PySide6.QtWidgets import QApplication

from regstudio.project.examples import RESOURCES


def test_iris_is_classified_and_its_separation_is_mended(user):
    user.open(pd.read_csv(RESOURCES / "examples" / "iris.csv"))
    family = user.model.family
    assert "petal_length each separate setosa from the other classes" in user.sees(user.result)
    user.pick(family.reference, "virginica")
    assert "log P(setosa)/P(virginica)" in user.sees(user.result)

    user.press("Add a ridge penalty")
    assert user.fit_result.converged and user.fit_result.statistics["accuracy"] > 0.94
    assert not family.reference.isVisible()
    predict = user.result.predict
    user.result.tabs.setCurrentWidget(predict)
    user.type(predict.fields["petal_length"], "1.5 6", enter=False)
    user.type(predict.fields["petal_width"], "0.2 2", enter=False)
    user.press("Copy", predict)
    lines = QApplication.clipboard().text().splitlines()
    assert [line.split("\t")[2] for line in lines] == ["fit", "setosa", "virginica"]

    user.pick(family.event_class, "versicolor  ·  against the rest")
    assert user.model.model.text == 'species == "versicolor" ~ petal_width + petal_length'
    user.pick(family.event_class, "Every class")
    assert user.fit_result.fit.frame.classes == ("setosa", "versicolor", "virginica")
