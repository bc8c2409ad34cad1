"""Stacked files open in their natural order, by file, with the numbers that tell them apart."""

import numpy as np
import pytest

import regstudio
from regstudio.data.options import ReadOptions
from regstudio.data.table import level_order
from regstudio.feedback.progress import Progress
from regstudio.project.first_reading import first_arrival, first_arrivals
from regstudio.project.opening import opened
from regstudio.project.project import Project
from regstudio.project.template import rerun_on

TABLE = "shift,signal\n1,2\n2,5\n3,7\n4,8\n"


def files(folder, names, lines=None):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{name}.csv" for name in names]
    for path, line in zip(paths, lines or [""] * len(names), strict=True):
        path.write_text(f"{line}\n{TABLE}".lstrip(), "utf-8")
    return tuple(paths)


def arrive(paths):
    return first_arrival(paths, ReadOptions(), ReadOptions(), Progress())


def taken(arrival, names):
    """The unit and the values of each added column, in the order of these files."""
    table = arrival.reading.table
    labels = [table.by_name["file"].cell(row) for row in range(len(table))]
    rows = [labels.index(f"{name}.csv") for name in names]
    return {one.name: (one.unit, one.values[rows].tolist()) for one in table.columns[2:-1]}


def test_files_are_groups_in_their_natural_order(tmp_path):
    dataset = opened(*arrive(files(tmp_path, ["a_570K", "a_80K", "a_100K"])))
    assert dataset.table.by_name["file"].levels == ("a_80K.csv", "a_100K.csv", "a_570K.csv")
    assert dataset.table.by_name["temperature"].values[::4].tolist() == [80, 100, 570]
    assert (dataset.spec.model, dataset.spec.by) == ("signal ~ shift", "file")


def test_levels_sort_naturally_but_a_reference_and_pythons_groups_stay_as_in_r():
    ordered = ["-10C", "-5C", "2.5C", "2p75C", "10C", "run-2", "Run-10"]
    assert level_order(ordered[::-1]) == ordered
    data = {"g": ["g2", "g10"] * 4, "x": [1, 1, 2, 2, 3, 3, 4, 4], "y": [1, 2, 3, 5, 4, 7, 9, 8]}
    assert list(regstudio.fit(data, "y ~ g").parameters.index) == ["Intercept", "g[g2]"]
    assert list(regstudio.fit(data, "y ~ x", by="g").groups.index) == ["g10", "g2"]
    data["g"] = ["g2", "g10", "g10", "g2", "g10", "g2", "g2", "g2"]
    assert regstudio.fit(data, "g ~ x", family="binomial").parameters.estimate["x"] > 0


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["s_2.5K", "s_2p75K", "s_10K", "s_4,2K"], {"temperature": ("K", [2.5, 2.75, 10, 4.2])}),
        (["s_-10C", "s_5C", "s_+20C", "s_minus4C"], {"temperature": ("C", [-10, 5, 20, -4])}),
        (["-10C", "10C"], {"temperature": ("C", [-10, 10])}),
        (["film-80K", "film-90K"], {"temperature": ("K", [80, 90])}),
        (["2024-03-01_80K", "20240302_90K"], {"temperature": ("K", [80, 90])}),
        (["x 80 K", "x 90 K"], {"temperature": ("K", [80, 90])}),
        (["d_500nM", "d_1.5uM"], {"conc": ("uM", [0.5, 1.5])}),
        (["d_1e-6M", "d_1e-5M"], {"conc": ("M", [1e-6, 1e-5])}),
        (["80K_5min", "90K_2min"], {"temperature": ("K", [80, 90]), "time": ("min", [5, 2])}),
        (["T-10C", "T-20C"], {}),
        (["s_m10C", "s_10C"], {}),
        (["s_2_5K", "s_3K"], {}),
        (["s_4K2", "s_5K"], {}),
        (["s_–10C", "s_20C"], {"temperature": ("C", [-10, 20])}),
        (["s_-.5V", "s_.5V"], {"number": ("V", [-0.5, 0.5])}),
        (["s_05K", "s_100K"], {"temperature": ("K", [5, 100])}),
        (["d_05uM", "d_1uM"], {}),
        (["d 1 000nM", "d 2 500nM"], {}),
        (["d_5x10^-5M", "d_5x10^-6M"], {}),
        (["t_1h_30min", "t_2h_15min"], {}),
        (["s_1,000K", "s_900K"], {}),
        (
            ["10K_to_20K", "30K_to_40K"],
            {"temperature": ("K", [10, 30]), "temperature_2": ("K", [20, 40])},
        ),
        (["run1", "run2"], {}),
    ],
)
def test_only_a_plain_number_is_taken_from_names(tmp_path, names, expected):
    assert taken(arrive(files(tmp_path, names)), names) == expected


def test_both_readings_of_a_hyphen_are_offered(tmp_path, read):
    paths = files(tmp_path, ["T-10C", "T-20C"])
    [note] = arrive(paths).reading.notes
    columns = [read(*paths, **one.options)["temperature"] for one in note.remedies]
    assert [one.values[::4].tolist() for one in columns] == [[10, 20], [-10, -20]]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["# Temperature: 100 K", "# Temperature: 500 mK"], {"Temperature": ("K", [100, 0.5])}),
        (["Bath (°C) = −2,5", "Bath (°C) = 4"], {"Bath": ("°C", [-2.5, 4])}),
        (["# T=4 K, B=2 T", "# T=5 K, B=-1 T"], {"T": ("K", [4, 5]), "B": ("T", [2, -1])}),
        (["# T: 1,000 K", "# T: 900 K"], {}),
        (["# T: 10-20 K", "# T: 30-40 K"], {}),
        (["# T: 100 K", "# T: 20 C"], {}),
        (["# T: 1 K\n# T: 2 K", "# T: 3 K\n# T: 4 K"], {}),
        (["# Date: 12/28/2026", "# Date: 11/28/2026"], {}),
    ],
)
def test_only_a_plain_number_is_taken_from_lines(tmp_path, lines, expected):
    assert taken(arrive(files(tmp_path, "ab", lines)), "ab") == expected


def test_the_next_folder_gives_the_same_column_or_says_why_not(tmp_path):
    project = Project.of(opened(*arrive(files(tmp_path / "1", ["a_5C", "a_9C"]))))
    files(tmp_path / "2", ["b_7.5C", "b_20C", "c-3C"])
    dataset = rerun_on(project, [tmp_path / "2"], Progress()).dataset
    np.testing.assert_equal(dataset.table.by_name["temperature"].values[::4], [7.5, 20, np.nan])
    assert "temperature is missing for c-3C.csv" in dataset.origin.notes[-1].message


def test_files_with_unlike_columns_are_kept_apart(tmp_path):
    headers = {"a1": "id,day,size", "a2": "id,day,mass", "b": "id,dose,age"}
    for name, header in headers.items():
        (tmp_path / f"{name}.csv").write_text(f"{header}\n1,2,3\n4,5,7\n")
    tables = first_arrivals(tuple(tmp_path.iterdir()), ReadOptions(), ReadOptions(), Progress())
    assert [[path.stem for path in one.sources] for one in tables] == [["a1", "a2"], ["b"]]
    assert [*tables[1].reading.table.by_name] == ["id", "dose", "age"]
