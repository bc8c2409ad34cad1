import json
from dataclasses import replace
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from regstudio.data.frames import from_frame, to_frame
from regstudio.data.table import Column, Table
from regstudio.export.methods.paragraph import as_methods
from regstudio.export.source import ExportSource
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.screening import Verdict
from regstudio.project import archive, refresh, row_edits, table_edits
from regstudio.project.column_edits import add_empty, apply_step
from regstudio.project.consequences import with_consequences
from regstudio.project.dataset import ColumnStep
from regstudio.project.derived.choosing import with_choice, with_derivation, with_derived_table
from regstudio.project.derived.derivation import Derivation
from regstudio.project.fit_edits import with_options
from regstudio.project.history import History
from regstudio.project.manifest import Snapshot
from regstudio.project.opening import dataset_of
from regstudio.project.project import MAX_TABLES, Project
from regstudio.project.refresh import refreshed, stale_ids
from regstudio.project.results import ResultStore, fit_keys_of
from regstudio.project.template import with_new_data
from regstudio.project.verdict_edits import overruled
from regstudio.project.view import View

RUNS = pd.DataFrame(
    {"run": np.repeat(list("abcde"), 4), "temp": np.repeat([10.0, 20, 30, 40, 50], 4)}
)
RUNS["x"] = np.tile([1.0, 2, 3, 4], 5)
RUNS["y"] = RUNS.temp * RUNS.x + np.random.default_rng(0).normal(size=20)


def named(name, frame, model="", **options):
    return replace(dataset_of(from_frame(frame), FitSpec(model, **options)), name=name)


def runs():
    return Project.of(named("runs", RUNS, "y ~ x", by="run"))


def derive(project, kind, *sources, columns=()):
    return fresh(with_derivation(project, Derivation(kind, sources, columns)))


def with_summary(project):
    return derive(project, "summary", project.dataset.id, columns=("run", "y"))


def edit(project, index, change, *arguments, **options):
    project = replace(project, current=index)
    changed = change(project.dataset, *arguments, **options)
    return with_consequences(project, project.with_dataset(changed))


def step(project, index, operation, *arguments):
    return edit(project, index, apply_step, ColumnStep(operation, arguments))


def exclude(project, index, *rows, excluded=True):
    return edit(project, index, row_edits.set_excluded, np.array(rows), excluded)


def fresh(project):
    return refreshed(project, ResultStore(Progress()))


def frame(project, index):
    return to_frame(project.datasets[index].table)


def excluded_runs(project, index):
    return frame(project, index).run[project.datasets[index].excluded].tolist()


def codes(dataset):
    return [note.code for note in dataset.origin.notes]


def test_a_summary_agrees_with_numpy_and_leaves_out_excluded_rows():
    project = fresh(exclude(with_summary(runs()), 0, 0))
    row = frame(project, 1).iloc[0]
    values = RUNS.y.to_numpy()[1:4]
    sd = values.std(ddof=1)
    assert (row.run, row.temp, row.n) == ("a", 10, 3)
    expected = [values.mean(), sd, sd / 3**0.5, 100 * sd / values.mean(), np.median(values)]
    assert list(row[["mean", "SD", "SEM", "CV", "median"]]) == pytest.approx(expected)
    assert "x" not in row
    assert codes(project.datasets[1]) == ["source-excluded"]


def joined_with(other):
    project = table_edits.with_added(runs(), named("log", pd.DataFrame(other)))
    return derive(project, "join", *(one.id for one in project.datasets), columns=("run", "id"))


def test_a_join_keeps_every_row_and_names_those_without_a_match():
    other = {"id": ["c", "a", "b", "z", "z"], "pH": [7.0, 5, 6, 9, 9], "temp": [1.0] * 5}
    dataset = joined_with(other).dataset
    expected = RUNS.merge(pd.DataFrame(other), "left", left_on="run", right_on="id")
    np.testing.assert_array_equal(dataset.table.by_name["pH"].values, expected.pH)
    unmatched, unused, renamed = (note.message for note in dataset.origin.notes)
    assert '8 rows of runs: run "d" and "e"' in unmatched
    assert '2 rows of log with no match in runs: id "z"' in unused
    assert "temp_2" in renamed


@pytest.mark.parametrize(
    ("keys", "reason"), [(["a", "a"], 'several rows for id "a"'), (["A", "B"], "No run of runs")]
)
def test_a_join_that_would_multiply_rows_or_match_none_is_refused(keys, reason):
    dataset = joined_with({"id": keys, "pH": [5.0, 6]}).dataset
    assert reason in dataset.origin.problem
    assert not len(dataset.table)


def test_a_change_refreshes_the_chain_below_it_and_nothing_else():
    project = runs()
    start = project.dataset
    project = derive(project, "predictions", start.fit_id)
    project = derive(project, "summary", project.dataset.id, columns=("run", "fitted"))
    project = derive(project, "summary", start.id, columns=("run", "y"))
    assert not stale_ids(project)
    changed = edit(project, 0, with_options, by=None)
    assert stale_ids(changed) == (project.datasets[1].id, project.datasets[2].id)
    after = fresh(changed)
    assert after.datasets[3] is project.datasets[3]
    assert list(frame(after, 2)["mean"]) == pytest.approx([RUNS.y.mean()] * 5)


def test_a_refresh_that_changes_no_cell_keeps_the_results():
    project = with_summary(runs())
    after = fresh(edit(project, 0, row_edits.set_excluded, np.array([0]), False))
    assert fit_keys_of(after.datasets[1])[0].is_same(fit_keys_of(project.datasets[1])[0])


def test_exclusions_columns_and_order_stay_with_their_rows():
    project = step(with_summary(runs()), 1, "compute", "twice", "2*mean")
    project = exclude(edit(project, 1, row_edits.sort_rows, "mean", True), 1, 1)
    assert excluded_runs(project, 1) == ["d"]
    project = fresh(edit(project, 0, row_edits.set_numbers, 0, {"y": 9000.0}))
    assert list(frame(project, 1).run) == list("aedcb")
    assert excluded_runs(project, 1) == ["d"]
    assert list(frame(project, 1).twice) == list(2 * frame(project, 1)["mean"])

    without = fresh(exclude(project, 0, 12, 13, 14, 15))
    assert excluded_runs(without, 1) == []
    assert "exclusions-lost" in codes(without.datasets[1])
    assert excluded_runs(fresh(exclude(without, 0, 12, excluded=False)), 1) == ["d"]


def test_an_excluded_prediction_follows_its_row_when_the_source_is_sorted():
    project = runs()
    project = exclude(derive(project, "predictions", project.dataset.fit_id), 1, 5)
    project = fresh(edit(project, 0, row_edits.sort_rows, "y", True))
    assert frame(project, 1).y[project.datasets[1].excluded].tolist() == [RUNS.y[5]]


def test_a_failed_or_deleted_source_empties_the_table_and_says_why():
    project = runs()
    project = exclude(derive(project, "predictions", project.dataset.fit_id), 1, 5)
    project = derive(project, "summary", project.dataset.id, columns=("run", "fitted"))
    failed = fresh(edit(project, 0, with_options, model="y ~ nothing"))
    assert [len(one.table) for one in failed.datasets] == [20, 0, 0]
    assert "nothing" in ResultStore(Progress())(fit_keys_of(failed.datasets[1])[0])
    assert "could not be made" in failed.datasets[2].origin.problem
    mended = fresh(edit(failed, 0, with_options, model="y ~ x"))
    assert np.flatnonzero(mended.datasets[1].excluded).tolist() == [5]
    deleted = fresh(table_edits.without_table(replace(project, current=0)))
    assert "has been deleted" in deleted.datasets[0].origin.problem


def test_a_renamed_column_is_followed_down_the_chain():
    project = step(with_summary(runs()), 1, "compute", "kelvin", "temp + 273")
    project = exclude(edit(project, 1, with_options, model="mean ~ temp"), 1, 2)
    project = derive(project, "summary", project.dataset.id, columns=("temp", "mean"))
    project = fresh(step(step(project, 0, "rename", "temp", "T "), 0, "rename", "run", "batch"))
    assert project.datasets[1].spec.model == "mean ~ T"
    assert project.datasets[1].table.by_name["kelvin"].formula == "T + 273"
    assert np.flatnonzero(project.datasets[1].excluded).tolist() == [2]
    assert list(frame(project, 2)["T"]) == [10, 20, 40, 50]


@pytest.mark.parametrize(
    ("change", "arguments"),
    [
        (row_edits.set_cells, (0, 1, [["3"]])),
        (row_edits.clear_cells, ({1: np.array([0])},)),
        (row_edits.insert_rows, (0,)),
        (row_edits.delete_rows, (np.array([0]),)),
        (add_empty, ("new",)),
        (apply_step, (ColumnStep("stack", ("value", "which", "min", "max")),)),
    ],
)
def test_the_cells_are_read_only_until_the_table_stops_following(change, arguments):
    project = with_summary(runs())
    with pytest.raises(InputError, match="cannot be changed here"):
        edit(project, 1, change, *arguments)
    plain = edit(edit(project, 1, table_edits.detached), 1, change, *arguments)
    assert not stale_ids(exclude(plain, 0, 0))


def with_groups():
    return fresh(with_derived_table(runs(), "groups"))


def result_of(project, index):
    dataset = project.datasets[index]
    return ResultStore(Progress())(fit_keys_of(dataset)[dataset.current])


def test_a_fit_of_fits_follows_an_exclusion_and_agrees_with_statsmodels():
    project = fresh(exclude(with_groups(), 0, 5))
    assert project.dataset.spec.by == "run"
    first = [smf.ols("y ~ x", rows).fit() for _, rows in RUNS.drop(5).groupby("run")]
    slopes = pd.DataFrame([(one.params.x, one.bse.x) for one in first], columns=["x", "se"])
    slopes["temp"] = [10, 20, 30, 40, 50]
    second = smf.wls("x ~ temp", slopes, weights=slopes.se**-2).fit(cov_type="fixed scale")
    found = result_of(project, 1).parameters
    assert [one.estimate for one in found] == pytest.approx(list(second.params))
    assert [one.std_error for one in found] == pytest.approx(list(second.bse))


def test_sigma_follows_y_until_the_user_says_otherwise():
    project = edit(with_groups(), 1, with_options, model="Intercept ~ temp")
    assert project.dataset.spec.sigma == "`SE of Intercept`"
    logged = edit(project, 1, with_options, model="log(x) ~ temp")
    expected = frame(logged, 1)["SE of x"] / frame(logged, 1).x
    np.testing.assert_allclose(result_of(logged, 1).fit.weights, expected**-2)
    assert edit(project, 1, with_options, model="n ~ temp").dataset.spec.sigma is None
    unset = edit(edit(project, 1, with_options, sigma=None), 1, with_options, model="Intercept ~ 1")
    assert unset.dataset.spec.sigma is None
    own = edit(edit(project, 1, with_options, sigma="2"), 1, with_options, model="x ~ 1")
    assert own.dataset.spec.sigma == "2"


def test_sigma_is_found_through_formulas_and_new_names():
    def assert_sigma(project, expected):
        np.testing.assert_allclose(result_of(project, 1).fit.weights, expected**-2)

    table = frame(with_groups(), 1)
    project = step(with_groups(), 1, "compute", "eyring", "log(x/temp)")
    project = edit(project, 1, with_options, model="eyring ~ temp")
    assert_sigma(project, table["SE of x"] / table.x)
    assert_sigma(step(project, 1, "compute", "eyring", "x/temp"), table["SE of x"] / table.temp)
    for text in ("x/Intercept", "x/max(x)"):
        assert step(project, 1, "compute", "eyring", text).dataset.spec.sigma is None
    project = step(step(with_groups(), 1, "rename", "SE of x", "error"), 1, "rename", "x", "slope")
    project = edit(project, 1, with_options, model="Intercept ~ temp")
    assert_sigma(project, table["SE of Intercept"])
    assert_sigma(edit(project, 1, with_options, model="slope ~ temp"), table["SE of x"])
    assert_sigma(fresh(step(with_groups(), 0, "rename", "x", "time")), table["SE of x"])


def test_a_tables_own_columns_keep_their_names_and_an_error_stays_with_its_estimate():
    project = Project.of(named("runs", RUNS.assign(n=RUNS.temp), "y ~ x", by="run"))
    for made in (with_summary(project), derive(project, "groups", project.dataset.fit_id)):
        assert list(frame(made, 1).n) == [4] * 5
        assert list(frame(made, 1).n_2) == [10, 20, 30, 40, 50]
    given = named("given", pd.DataFrame({"run": list("abcde"), "x": np.arange(5.0)}))
    project = table_edits.with_added(with_groups(), given)
    table = frame(
        derive(project, "join", given.id, project.datasets[1].id, columns=("run",) * 2), 3
    )
    assert "SE of x" not in table
    assert list(table["SE of x_2"]) == list(frame(project, 1)["SE of x"])


def test_keys_in_different_units_are_not_joined():
    one, other = (
        dataset_of(Table((Column("dose", np.ones(1), unit=unit),)), FitSpec(""))
        for unit in ("nM", "µM")
    )
    project = table_edits.with_added(Project.of(one), other)
    project = derive(project, "join", one.id, other.id, columns=("dose", "dose"))
    assert "is in nM" in project.dataset.origin.problem


def test_an_overruled_verdict_reaches_what_follows_and_outlasts_a_refresh():
    project = edit(with_groups(), 0, overruled, "a", Verdict.POOR_FIT)
    project = fresh(edit(project, 0, overruled, "b", Verdict.FAILED))
    summary = derive(project, "summary", project.datasets[1].id, columns=("status", "x")).dataset
    assert any("a (poor-fit)" in note.message for note in summary.origin.notes)
    table = frame(derive(project, "predictions", project.datasets[0].fit_id), 2)
    assert set(table.run[table.fitted.isna()]) == {"b"}
    project = edit(project, 1, overruled, "c", Verdict.FAILED)
    assert fresh(exclude(project, 0, 0)).datasets[1].fits[0].verdicts
    other = replace(project.datasets[0], table=from_frame(RUNS.assign(y=-RUNS.y)))
    assert not with_new_data(project, other).datasets[1].fits[0].verdicts


def test_the_methods_tell_of_the_source_and_of_overruled_verdicts():
    def methods(index):
        return as_methods(ExportSource(replace(project, current=index), result_of(project, index)))

    project = fresh(edit(exclude(with_groups(), 0, 0), 0, overruled, "b", Verdict.POOR_FIT))
    assert "changed by hand for b from ok to poor fit" in methods(0)
    assert "The data were the groups of runs: y ~ x, by run. In runs, 1 row was excl" in methods(1)
    assert "No data were excluded" not in methods(1)


def test_a_group_that_fails_has_no_estimates_and_casts_doubt():
    project = fresh(exclude(with_groups(), 0, 0, 1, 2))
    assert frame(project, 1).verdict[0] == "failed"
    assert np.isnan(frame(project, 1).x[0])
    assert "source-in-doubt" in [note.code for note in result_of(project, 1).notes]


def test_groups_that_the_fits_condition_leaves_out_have_no_row():
    table = frame(fresh(edit(with_groups(), 0, with_options, where="temp != 20")), 1)
    assert list(table.run) == list("acde")
    assert list(table.x) == pytest.approx(list(table.temp), rel=0.1)


def test_a_join_turns_around_and_a_cycle_is_refused():
    project = fresh(with_derived_table(with_summary(runs()), "join"))
    assert len(project.dataset.table) == len(RUNS)
    turned = fresh(with_choice(project, "tables[0]", project.datasets[1].id))
    assert "multiply rows" in turned.dataset.origin.problem
    project = replace(project, current=1)
    with pytest.raises(InputError, match="each depend on the other"):
        with_consequences(project, with_choice(project, "tables[0]", project.datasets[2].id))


def test_a_column_may_depend_on_a_fit_of_its_own_table(monkeypatch):
    def needs(dataset):
        return {dataset.fit_id: ["slope"]} if "slope" in dataset.table.by_name else {}

    def apply(dataset, project, result_of):
        slope = result_of(fit_keys_of(dataset)[0]).parameters[1].estimate
        return apply_step(dataset, ColumnStep("compute", ("slope", f"{slope} + 0*x")))

    monkeypatch.setattr(refresh, "DEPENDENCIES", (refresh.Dependency(needs, apply),))
    project = step(Project.of(named("runs", RUNS, "y ~ x")), 0, "compute", "slope", "0*x")
    project = fresh(exclude(fresh(project), 0, 19))
    assert frame(project, 0).slope[0] == pytest.approx(np.polyfit(RUNS.x[:19], RUNS.y[:19], 1)[0])
    with pytest.raises(InputError, match="computed from it"):
        edit(project, 0, with_options, model="y ~ slope")


def saved(project, folder, change=None, views=None):
    path = folder / "saved.regstudio"
    archive.save(Snapshot(project, other_views=views or {}), path, Progress())
    if change:
        with ZipFile(path) as file:
            members = {name: file.read(name) for name in file.namelist()}
        document = json.loads(members[archive.MANIFEST])
        change(document["datasets"])
        with ZipFile(path, "w") as file:
            for name, content in (members | {archive.MANIFEST: json.dumps(document)}).items():
                file.writestr(name, content)
    return archive.load(path, Progress())


def test_a_project_that_was_saved_before_its_refresh_opens_up_to_date(tmp_path):
    project = exclude(exclude(with_summary(runs()), 1, 3), 0, 0)
    views = {project.datasets[1].id: View({0: "residuals"})}
    loaded = saved(project, tmp_path, views=views)
    assert loaded.other_views == views
    assert loaded.project.titles == ["runs", "y by run"]
    after = fresh(loaded.project)
    pd.testing.assert_frame_equal(frame(after, 1), frame(fresh(project), 1))
    assert excluded_runs(after, 1) == ["d"]


def source_of(entry):
    return entry["origin"]["derived"]["derivation"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda e: source_of(e[1]).update(sources=[e[2]["id"]]), "each depend on the other"),
        (lambda e: source_of(e[1]).update(sources=[e[1]["fits"][0]["id"]]), "made from itself"),
        (lambda e: source_of(e[1]).update(kind="magic"), "unknown way"),
        (lambda e: source_of(e[1]).update(columns=[]), "unknown way"),
        (lambda e: [one.update(rows=20_000_000) for one in e], "cells, in all its tables"),
    ],
)
def test_a_file_with_a_cycle_or_past_a_limit_is_refused(tmp_path, change, reason):
    project = with_summary(runs())
    project = derive(project, "summary", project.dataset.id, columns=("run", "mean"))
    with pytest.raises(InputError, match=reason):
        saved(project, tmp_path, change)


def test_the_number_of_tables_is_limited():
    project = Project(tuple(runs().datasets) * MAX_TABLES)
    with pytest.raises(InputError, match="at most 100 tables"):
        table_edits.with_added(project, runs().dataset)


def test_a_switch_of_tables_is_no_step_and_redo_shows_the_edited_table():
    project = with_summary(runs())
    history = History().then("", project).then("Exclude", exclude(project, 0, 0))
    switched = history.amended(replace(history.project, current=1))
    assert switched.revision is history.revision
    assert switched.undone().undo_label is None
    assert switched.undone().redone().project.current == 0
