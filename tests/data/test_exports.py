"""Files laid out as instruments and survey tools write them, each in several dialects."""

import pytest

TIMES = [f"0:{minute:02}:30" for minute in range(0, 40, 5)]
READS = [f"{time}|37.0|0.{n + 1}5|1.{n}5" for n, time in enumerate(TIMES)]
KINETIC = ["Software|3.1", "", "Reader:|Demo", "", "600", "", "Time|Temp|A1|A2", *READS]
POINTS = [f"{300 + n}|{n}.25" for n in range(6)]
SPECTRUM = ["nm|Abs", *POINTS]
SCANS = ["one||two|", "nm|Abs|nm|Abs", *(f"{point}|{point}" for point in POINTS)]
METHOD = ["", "one|", "Lamp change    on", "Slit width     2.0", "[Start (nm)] |300.5"]
CHANNELS = [
    *("Logger|", "Writer|2", "Separator|Tab", "Operator|Bo", "Date|2024/03/14", "***End***|", "|"),
    *("Channels|2||", "Samples|3|3|", "Date|2024/03/14|2024/03/14|", "Time|09:30:01|09:30:01|"),
    *("Unit|N|mm|", "Axis|Time|Time|", "X0|0.0|0.0|", "Step|0.25|0.25|", "***End***|||"),
    "X|Force|Travel|Comment",
]
FORCES = ["1.5|2.5", "2.5|4.5", "3.5|6.25"]
ANSWERS = [f"2024-03-0{n}|R_{n}x|{20 + n}|{n}" for n in range(1, 6)]
QUESTIONS = "Start Date|Response ID|How old are you?|How content are you?"
IMPORT_IDS = "|".join(f"{{ImportId:Q{name}}}" for name in ("start", "record", "ID7", "ID3"))
WELLS = [f"{row}|0.1{n}|0.2{n}|0.3{n}" for n, row in enumerate("ABC", start=1)]
TRACE = ["-2.0e+00|-3.5e+00|", "-1.5e+00|-3.0e+00|", "-1.0e+00|-2.5e+00|"]
SETTINGS = [f"Setting {letter}|{n}|{n + 1}" for n, letter in enumerate("abcdefghijklmnop")]
CYCLES = [
    *("Program: reader|||reader 9.9", "Date:|2024-03-14", "Time:|9:30:00 AM", ""),
    *("System|||BENCH", "", "Cycles|||3", "Wavelength|||595|nm", "Bandwidth|||10|nm", ""),
    *("Cycle Nr.|1|2|3", "Time [s]|0|600|1200", "Temp. [°C]|30.1|30.1|30.1"),
    *(f"A{n}|0.1{n}|0.2{n}|0.3{n}" for n in range(1, 4)),
    *("", "", "End Time:|3/14/2024 6:00:00 PM"),
]

A1 = ("A1", [0.15, 0.25, 0.35, 0.45, 0.55, 0.65, 0.75, 0.85])
ABS = ("Abs", [0.25, 1.25, 2.25, 3.25, 4.25, 5.25])
TRAVEL = ("Travel", [2.5, 4.5, 6.25])
AGES = ("Q1", [21, 22, 23, 24, 25])
FIRST_WELLS = ("1", [0.11, 0.12, 0.13])
CASES = {
    "stopped early": ([*KINETIC, *["0:00:00"] * 100], A1),
    "stopped early, empty cells": ([*KINETIC, *["0:00:00|||"] * 210], A1),
    "stopped early, zeros": ([*KINETIC, *["0:00:00|0.0|0.000|0.000"] * 30], A1),
    "stopped early, question marks": ([*KINETIC, *["0:00:00|?????|?????|?????"] * 30], A1),
    "stopped early, one well": (
        ["Time|A1", *(f"{time}|0.{n + 1}5" for n, time in enumerate(TIMES)), *["0:00:00"] * 60],
        A1,
    ),
    "stopped one read early": ([*KINETIC, "0:00:00"], A1),
    "stopped, then results": (
        [*KINETIC, *["0:00:00"] * 40, "", "Results", "Well|Max V|Lag", "A1|2.5|3.5", "A2|1.5|4.5"],
        A1,
    ),
    "a method under each scan": ([*SCANS, *METHOD * 55], ("one Abs", ABS[1])),
    "a long method under one scan": ([*SPECTRUM, *METHOD * 55], ABS),
    "settings right below": ([*SPECTRUM, "Gain|5", "Operator|Bo", "Scan speed|200"], ABS),
    "numeric settings right below": ([*SPECTRUM, "Gain|5", "Slit|2", "Averages|10"], ABS),
    "a setting right below": ([*SPECTRUM, "Gain:|5"], ABS),
    "settings below a wide table": ([*KINETIC, "Gain|5|7", "Flashes|25", "Slit|2"], A1),
    "settings between sections": (
        [*SPECTRUM[:4], "", "Gain|5", "Slit|2", "nm|Abs", *SPECTRUM[4:]],
        ABS,
    ),
    "settings below labels": (
        ["id|Travel", "s1|2.5", "s2|4.5", "s3|6.25", "", "Gain|5", "Operator|Bo", "Mode|fast"],
        TRAVEL,
    ),
    "keys below labels": (
        ["id|Travel", "s1|2.5", "s2|4.5", "s3|6.25", "", "Gain:|5", "Slit:|2"],
        TRAVEL,
    ),
    "few rows under channels": ([*CHANNELS, *(f"0.{n}|{f}" for n, f in enumerate(FORCES))], TRAVEL),
    "no X under channels": ([*CHANNELS, *(f"|{forces}" for forces in FORCES)], TRAVEL),
    "few rows under many settings": ([*SETTINGS, "", "Force|Travel", *FORCES], TRAVEL),
    "questions": (["StartDate|ResponseId|Q1|Q2", QUESTIONS, *ANSWERS], AGES),
    "questions and ids": (["StartDate|ResponseId|Q1|Q2", QUESTIONS, IMPORT_IDS, *ANSWERS], AGES),
    "questions above": ([QUESTIONS, "StartDate|ResponseId|Q1|Q2", *ANSWERS], AGES),
    "a title in three cells": (
        ["Name|Place|Operator", "Wavelength (nm)|Abs|Temperature", *(f"{p}|20" for p in POINTS)],
        ABS,
    ),
    "groups, names and units": (
        ["|one||two|", "nm|Abs|sd|Abs|sd", "nm|AU|AU|AU|AU", *(f"{p}|1|2|3" for p in POINTS)],
        ("one Abs", ABS[1]),
    ),
    "three rows of names": (
        ["|a||b|", "|wt|ko|wt|ko", "nm|Abs|Abs|Abs|Abs", *(f"{p}|1|2|3" for p in POINTS)],
        ("a wt Abs", ABS[1]),
    ),
    "a start and a step": (
        ["CH1|CH2|Start|Increment|", "Volt|Volt|-2.0e-03|1.0e-04", *TRACE],
        ("CH2", [-3.5, -3, -2.5]),
    ),
    "a sequence": (
        ["X|CH1|Start|Increment|", "Sequence|Volt|-2.0e-03|1.0e-04", "0|1.5|", "1|2.5|", "2|2|"],
        ("CH1", [1.5, 2.5, 2]),
    ),
    "a plate": (["|1|2|3", *WELLS], FIRST_WELLS),
    "a plate with a wavelength": (["|1|2|3", *(f"{row}|450" for row in WELLS)], FIRST_WELLS),
    "a plate with a label": (["|1|2|3|", *(f"{row}|Read 1:450" for row in WELLS)], FIRST_WELLS),
    "an indented plate": (["Results", "||1|2|3", *(f"|{row}|450" for row in WELLS)], FIRST_WELLS),
    "a plate with a corner": (["<>|1|2|3", *(f"{row}|450" for row in WELLS)], FIRST_WELLS),
    "cycles across": (CYCLES, ("2", [600, 30.1, 0.21, 0.22, 0.23])),
}


def written(lines, separator, mark, padded):
    width = max(line.count("|") for line in lines) if padded else 0
    text = "\r\n".join(line + "|" * (width - line.count("|")) for line in lines)
    return text.replace(".", mark).replace("|", separator)


@pytest.mark.parametrize(("dialect", "padded"), [(",.", False), ("\t,", False), (";.", True)])
@pytest.mark.parametrize(("lines", "expected"), CASES.values(), ids=CASES)
def test_the_measurements_are_found(read, lines, expected, dialect, padded):
    name, values = expected
    assert read(written(lines, *dialect, padded))[name].values.tolist() == values


@pytest.mark.parametrize("ending", ["", ","])
@pytest.mark.parametrize("units", ["s,mV", "s,m", "mV,mV", "[s],[m]"])
@pytest.mark.parametrize(
    "extra", [("", "", ""), ("g,", ",", "a,"), ("g,", "text,", "a,"), ("g,", "s0,", "s1,")]
)
@pytest.mark.parametrize("is_first", [True, False])
def test_a_units_row_survives_other_columns(read, units, extra, is_first, ending):
    lines = zip(["x,y", units, "1,2.5", "3,4.5", "5,7"], [*extra, extra[2], extra[2]], strict=True)
    joined = (more + line if is_first else f"{line},{more}"[:-1] for line, more in lines)
    outcome = read("".join(f"{line}{ending}\n" for line in joined))
    assert outcome["y"].values.tolist() == [2.5, 4.5, 7]
    assert outcome["y"].unit == units.split(",")[1].strip("[]")


@pytest.mark.parametrize("name", CASES)
def test_giving_the_guesses_back_changes_nothing(read, name):
    text = written(CASES[name][0], "\t", ".", padded=True)
    first = read(text)
    assert read(text, **vars(first.guessed)).text == first.text


def test_half_known_units_that_pass_for_names_get_a_note(read):
    doubt, _ = read("t,y\ns,furlongs\n1,2\n3,4\n").notes
    assert (doubt.code, doubt.remedy.options) == ("header-in-doubt", {"header_line": 1})


def test_a_trailing_separator_does_not_join_unknown_units_to_the_names(read):
    outcome = read("x,y,\nticks,ticks,\n1,2,\n3,4,\n")
    assert (outcome.text, outcome["y"].unit) == ("x,y|1,2|3,4", "ticks")


@pytest.mark.parametrize(
    "table",
    [
        "chromosome,size|1,248|2,242|3,198|4,190|5,181|X,156|Y,57",
        "conc,signal|1,2|2,4|4,8|8,9|blank,0.1|Sample 1,3|Sample 2,5",
        "x,name,y|1,Ann,2|2,Bo,3|3,Cy,5||,Di Lee,|,Ed Wu,4|6,Flo,7",
        "dose,dead|1,2|2,4|4,8|0,0|0,0",
        "x,y|3,2|1,4|4,8|0,0|0,0|0,0",
        "name,y|Ann,1|Bo,2|Cy,4||Di,3|Ed,5",
        "name,y,z|Ann,1,2|Bo,2,3|Cy,4,5||Di,3,|Ed,,5|Flo,1,1",
    ],
)
def test_odd_last_rows_of_data_are_kept(read, table):
    assert read(table.replace("|", "\n")).text == table.replace("||", "|")


def test_a_chosen_header_may_have_descriptions_under_it(read):
    text = written(["StartDate|ResponseId|Q1|Q2", QUESTIONS, IMPORT_IDS, *ANSWERS], ",", ".", False)
    assert read(text, header_line=1).text == read(text).text
    (doubt,) = (note for note in read(text).notes if note.code == "header-in-doubt")
    assert read(text, **doubt.remedy.options)["How old are you?"].values.tolist() == AGES[1]
