import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from regstudio.__main__ import main
from regstudio.data.frames import to_frame
from regstudio.data.options import ReadOptions
from regstudio.data.readers import read_table
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.request.spec import FitSpec
from regstudio.fitting.screening import Verdict
from regstudio.project import archive, arrivals
from regstudio.project.column_edits import apply_step
from regstudio.project.dataset import ColumnStep
from regstudio.project.derived.choosing import with_derived_table
from regstudio.project.manifest import Snapshot
from regstudio.project.project import Project
from regstudio.project.refresh import refreshed
from regstudio.project.results import ResultStore
from regstudio.project.row_edits import set_cells, set_excluded
from regstudio.project.template import rerun_on
from regstudio.project.verdict_edits import overruled

X = np.arange(6.0)
NOISE = np.array([1, -2, 1, -1, 2, -1]) / 10
NOISE -= np.polyval(np.polyfit(X, NOISE, 1), X)


def runs_in(folder, rate, temperatures=(10, 20, 30, 40)):
    """Write a file for each temperature, whose slope is exactly `rate` times that."""
    folder.mkdir()
    for temp in temperatures:
        frame = pd.DataFrame({"temp": temp, "t": X, "y": rate * temp * X + NOISE})
        frame.to_csv(folder / f"{temp}.csv", index=False)
    return sorted(folder.iterdir())


def arrival(*paths, **options):
    options = ReadOptions(**options)
    return arrivals.Arrival(read_table(paths, options, Progress()), paths, options)


def fresh(project):
    return refreshed(project, ResultStore(Progress()))


@pytest.fixture
def project(tmp_path):
    spec = FitSpec("y ~ t", by="file")
    project = arrivals.opened_after(None, arrival(*runs_in(tmp_path / "old", 1)), spec)
    project = fresh(with_derived_table(project.with_dataset(named(project, "runs")), "groups"))
    return project.with_dataset(set_excluded(named(project, "rates"), np.array([0]), True))


def named(project, name):
    return replace(project.dataset, name=name)


@pytest.fixture
def run(tmp_path, capsys):
    def run(project, *words, status=0):
        archive.save(Snapshot(project), path := tmp_path / "p.regstudio", Progress())
        assert main(["fit", str(path), *map(str, words)]) == status
        return capsys.readouterr()

    return run


def slope_in(fit):
    return fit["parameters"][1]["estimate"]


def test_a_folder_is_rerun_down_to_the_last_fit(project, run, tmp_path):
    runs_in(tmp_path / "new", 3, (10, 25, 30, 45, 50))
    (tmp_path / "new" / "notes.csv").write_text("who,when\nme,1\n")
    (tmp_path / "new" / ".hidden.csv").write_bytes(b"\0")
    first, second = json.loads(run(project, tmp_path / "new", "--format", "json").out)["fits"]
    assert (first["table"], second["table"]) == ("runs", "rates")
    assert slope_in(second) == pytest.approx(3)
    assert second["n"] == 5
    assert {"exclusions-lost", "files-skipped"} <= {note["code"] for note in second["notes"]}


def test_a_table_is_chosen_by_name_and_a_number_is_still_a_reading_option(project, run, tmp_path):
    (only,) = json.loads(run(project, "--table", "rates", "--format", "json").out)["fits"]
    assert "table" not in only
    assert (only["n"], slope_in(only)) == (3, pytest.approx(1))
    assert "Did you mean rates?" in run(project, "--table", "rate", status=2).err
    assert "reading option table is for new data" in run(project, "--table", "1", status=2).err


def test_one_file_can_take_the_place_of_several(project, run, tmp_path):
    (file,) = runs_in(tmp_path / "new", 3, [10])
    (only,) = json.loads(run(project, file, "--table", "runs", "--format", "json").out)["fits"]
    assert [group["level"] for group in only["groups"]] == ["10.csv"]


def test_the_workbook_and_the_report_cover_every_table(project, run, tmp_path):
    project = with_derived_table(replace(project, current=0), "predictions")
    project = project.with_dataset(named(project, "<b>"))
    files = runs_in(tmp_path / "new", 3)
    run(project, *files, "--output", tmp_path / "all.xlsx")
    sheets = pd.read_excel(tmp_path / "all.xlsx", None, engine="calamine")
    assert list(sheets["Tables"].Table) == ["runs", "rates", "<b>"]
    assert list(sheets["2 Table"].t) == pytest.approx([30, 60, 90, 120])
    assert sheets["2 Parameters"].estimate[1] == pytest.approx(3)
    assert len(sheets["3 Table"]) == 24
    assert "holds the data" in run(project, tmp_path / "new", "--output", files[2], status=2).err


def test_a_table_that_fails_is_said_in_the_report(project, run, tmp_path, monkeypatch):
    monkeypatch.setattr("regstudio.export.report._figures", lambda source: {})
    project = project.with_dataset(named(project, "<b>").with_spec(FitSpec("t ~ gone")))
    said = run(replace(project, current=0), "--format", "html", status=1)
    assert "<b>: There is no column named gone" in said.err
    assert said.out.count("<h1") == 2
    assert "<b>" not in said.out
    assert "There is no column named gone" in said.out


def test_each_file_goes_to_the_table_with_its_columns(project, tmp_path):
    (sheet := tmp_path / "sheet.csv").write_text("sample,mass,temp\na,1,10\nb,2,20\n")
    project = arrivals.added(project, arrival(sheet))
    (other := tmp_path / "other.csv").write_text("sample,mass,temp\nc,5,10\n")
    files = runs_in(tmp_path / "new", 3, (10, 20))
    after = rerun_on(project, [other, *files], Progress())
    assert [len(one.table) for one in after.datasets[::2]] == [12, 1]
    notes = rerun_on(project, files, Progress()).datasets[0].origin.notes
    assert "No new file was given for sheet.csv" in notes[0].message
    other.write_text("p,q\n1,2\n")
    with pytest.raises(InputError, match="none of the tables"):
        rerun_on(project, [other], Progress())


def test_a_file_that_suits_two_tables_needs_a_name_or_a_choice(tmp_path):
    one, two, three = runs_in(tmp_path / "old", 1, (1, 2, 3))
    project = arrivals.added(
        arrivals.opened_after(None, arrival(one), FitSpec("y ~ t")), arrival(two)
    )
    assert project.dataset.spec.model == "y ~ t"
    with pytest.raises(InputError, match=r"could be the new data of 2\.csv or 1\.csv"):
        rerun_on(project, [three], Progress())
    assert rerun_on(project, [three], Progress(), chosen=project.dataset).titles == [
        "1.csv",
        "3.csv",
    ]
    runs_in(tmp_path / "new", 5, (1, 2))
    after = rerun_on(project, [tmp_path / "new"], Progress())
    assert [one.origin.sources for one in after.datasets] == [
        (tmp_path / "new" / name,) for name in ("1.csv", "2.csv")
    ]


def test_the_sheets_of_one_workbook_all_get_the_new_one(tmp_path):
    for name, scale in (("old", 1), ("new", 2)):
        with pd.ExcelWriter(tmp_path / f"{name}.xlsx") as book:
            for sheet in (1, 2):
                pd.DataFrame({"x": X, "y": scale * sheet * X}).to_excel(
                    book, sheet_name=f"s{sheet}", index=False
                )
    first, second = (arrival(tmp_path / "old.xlsx", sheet=sheet) for sheet in (1, 2))
    project = arrivals.added(arrivals.opened_after(None, first, FitSpec("")), second)
    after = rerun_on(project, [tmp_path / "new.xlsx"], Progress())
    assert [one.table.by_name["y"].values[1] for one in after.datasets] == [2, 4]


def test_appending_keeps_fits_exclusions_steps_and_typed_cells(tmp_path):
    (old,) = runs_in(tmp_path / "day1", 1, [10])
    (new,) = runs_in(tmp_path / "day2", 2, [10])
    (third,) = runs_in(tmp_path / "day3", 3, [30])
    dataset = arrivals.opened_after(None, arrival(old), FitSpec("y ~ t")).dataset
    dataset = apply_step(dataset, ColumnStep("rename", ("t", "time")))
    dataset = apply_step(dataset, ColumnStep("compute", ("centered", "y - mean(y)")))
    dataset = set_excluded(set_cells(dataset, 0, 2, [["7"]]), np.array([1]), True)
    old.unlink()
    project = Project.of(dataset)
    for file in (new, third):
        project = arrivals.appended_to(dataset.id, project, arrival(file))
    frame = to_frame(project.dataset.table)
    assert list(frame) == ["temp", "time", "y", "file", "centered"]
    assert list(frame.file[::6]) == ["10.csv", "day2/10.csv", "30.csv"]
    assert frame.y[0] == 7
    np.testing.assert_allclose(frame.centered, frame.y - frame.y.drop(1).mean())
    assert np.flatnonzero(project.dataset.excluded).tolist() == [1]
    assert project.dataset.fits == dataset.fits
    with pytest.raises(InputError, match="in this table already"):
        arrivals.appended_to(dataset.id, project, arrival(new))


@pytest.mark.parametrize(
    ("model", "columns", "expected"),
    [
        ("y ~ .", "x z b", "y ~ . also uses b."),
        ("y ~ .", "x", "lack z, which y ~ . used"),
        ("y ~ network(., hidden=2)", "x z b", "also uses b."),
        ("y = b*x + z", "x z b", None),
        ("y ~ .", "z x", None),
        ("y ~ x", "x b", None),
    ],
)
def test_a_model_that_means_other_columns_of_new_data_says_so(tmp_path, model, columns, expected):
    frame = pd.DataFrame({"y": X + NOISE, "x": X, "z": X**2, "b": np.cos(X)})
    frame[["y", "x", "z"]].to_csv(tmp_path / "old.csv", index=False)
    frame[["y", *columns.split()]].to_csv(tmp_path / "new.csv", index=False)
    project = arrivals.opened_after(None, arrival(tmp_path / "old.csv"), FitSpec(model))

    def said(project):
        notes = project.dataset.origin.notes
        return " ".join(one.message for one in notes if one.code == "columns-changed")

    message = said(rerun_on(project, [tmp_path / "new.csv"], Progress()))
    assert expected in message if expected else not message

    frame[["y", "x", "z"]].to_csv(tmp_path / "also.csv", index=False)
    stacked = rerun_on(project, [tmp_path / "old.csv", tmp_path / "also.csv"], Progress())
    assert ("also uses file" in said(stacked)) == ("." in model)
    appended = arrivals.appended_to(stacked.dataset.id, stacked, arrival(tmp_path / "new.csv"))
    assert ("also uses b" in said(appended)) == ("." in model and "b" in columns)


def test_new_data_in_another_unit_or_under_other_names_are_not_taken_for_the_old(tmp_path):
    def file(name, unit, levels):
        rows = {"g": np.repeat(levels, 3), "t": [f"{one} {unit}" for one in X], "y": X + NOISE}
        pd.DataFrame(rows).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    first = arrival(file("old.csv", "µM", ["a", "b"]))
    dataset = arrivals.opened_after(None, first, FitSpec("y ~ t", by="g")).dataset
    project = Project.of(overruled(dataset, "b", Verdict.FAILED))

    def rerun(unit, levels):
        dataset = rerun_on(project, [file("new.csv", unit, levels)], Progress()).dataset
        return dataset.saved_fit.verdicts, {one.code: one.message for one in dataset.origin.notes}

    verdicts, notes = rerun("uM", ["a", "b"])
    assert verdicts == {"b": Verdict.FAILED} and "units-changed" not in notes
    verdicts, notes = rerun("nM", ["b", "c"])
    assert not verdicts and "t is in nM, but was fitted in µM" in notes["units-changed"]
