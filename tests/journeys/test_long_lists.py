"""A list that is too long for the Result tab says where the rest is."""

import numpy as np
import pandas as pd

from regstudio.fitting.request.spec import FitSpec


def test_the_parameters_past_the_fortieth_are_under_details(user):
    levels = np.repeat([f"g{number:02}" for number in range(45)], 2)
    table = pd.DataFrame({"g": levels, "y": np.random.default_rng(0).normal(size=90)})
    path = user.save("levels.csv", table.to_csv(index=False))
    user.bench.document.open([path], spec=FitSpec("y ~ g"))
    estimates = user.estimates
    assert "and 5 more, under Details" in user.sees(user.result)
    user.result.tabs.setCurrentWidget(user.result.details)
    user.pick(user.result.details.picker, "All parameters")
    assert {row[0]: row[1] for row in user.result.details.view.sheet.cells[1:]} == estimates
