"""Gzipped text, and the files of Prism, Stata and Parquet."""

import gzip
import sys

import pandas as pd
import pytest

from regstudio.data import limits
from regstudio.feedback.errors import InputError

FRAME = pd.DataFrame(
    {
        "id": ["007", "012", "Total"],
        "dose": [1.234, -999, 3],
        "arm": pd.Categorical(["low", "high", "low"]),
        "day": pd.to_datetime(["2024-03-31", "2024-04-01", "2024-04-02"]),
    }
)
SHOWN = "id,dose,arm,day|007,1.234,low,2024-03-31|012,-999,high,2024-04-01|Total,3,low,2024-04-02"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data"


def column(tag, title, *subcolumns):
    def cell(text):
        return f'<d Excluded="1">{text[:-1]}</d>' if text.endswith("*") else f"<d>{text}</d>"

    parts = (f"<Subcolumn>{''.join(map(cell, each.split(';')))}</Subcolumn>" for each in subcolumns)
    return f"<{tag}><Title>{title}</Title>{''.join(parts)}</{tag}>"


def prism(prologue="", **tables):
    body = "".join(
        f'<Table YFormat="{form}"><Title>{title}</Title>{"".join(columns)}</Table>'
        for title, (form, *columns) in tables.items()
    )
    root = f'<GraphPadPrismFile xmlns="urn:prism">{body}</GraphPadPrismFile>'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{prologue}{root}'.encode()


def test_gzipped_text_is_read_as_the_text_is(read, path):
    path.write_bytes(gzip.compress("Run 7\r\nx;T (°C)\r\n1;2,5\r\n3;4,5\r\n".encode("cp1252")))
    assert read(path).text == "x,T (°C)|1,2.5|3,4.5"


def test_a_gzipped_file_that_is_cut_short_or_too_large_is_refused(read, path, monkeypatch):
    packed = gzip.compress(b"1,2\n" * 1000)
    path.write_bytes(packed[:-9])
    with pytest.raises(InputError, match="damaged gzip"):
        read(path)
    path.write_bytes(packed * 2)
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 5000)
    with pytest.raises(InputError, match="5,000 bytes when unpacked"):
        read(path)


def test_prism_replicates_go_one_under_another(read, path):
    curves = (
        "replicates",
        column("XColumn", "log<Sub>10</Sub> dose", "1,234;2"),
        column("YColumn", "Control", "5;6", "7;80*"),
        column("YColumn", "Drug", ";1,5", "2"),
        column("YColumn", "", "", ""),
    )
    means = (
        "SDN",
        column("RowTitlesColumn", "", "a;b"),
        column("YColumn", "y", "1;2", "3;4", "5;6"),
    )
    path.write_bytes(prism(Empty=("replicates",), Curves=curves, Means=means))
    outcome = read(path)
    assert (
        outcome.text == "log10 dose,Control,Drug,replicate|1.234,5,,1|2,6,1.5,1|1.234,7,2,2|2,,,2"
    )
    assert outcome.codes == ["other-sheets", "cells-reinterpreted"]
    assert "1 value that Prism has marked as excluded" in outcome.said
    assert read(path, sheet="means").text == "title,y,y SD,y N|a,1,3,5|b,2,4,6"
    with pytest.raises(InputError, match="no cells can be chosen"):
        read(path, cells="A1:B2")


@pytest.mark.parametrize("definition", ['"7"', 'SYSTEM "secret.txt"'])
def test_xml_may_declare_no_entity(read, path, definition, monkeypatch):
    monkeypatch.chdir(path.parent)
    path.with_name("secret.txt").write_text("7")
    table = ("replicates", column("YColumn", "y", "&seven;"))
    path.write_bytes(prism(f"<!DOCTYPE x [<!ENTITY seven {definition}>]>", Data=table))
    with pytest.raises(InputError, match="declares a document type"):
        read(path)


def test_xml_that_is_damaged_or_too_large_is_refused(read, path, monkeypatch):
    path.write_bytes(prism(Data=("replicates", column("YColumn", "y", "1")))[:-30])
    with pytest.raises(InputError, match="XML is damaged"):
        read(path)
    monkeypatch.setattr(limits, "MOST_XML_BYTES", 50)
    with pytest.raises(InputError, match="50 bytes of XML"):
        read(path)


@pytest.mark.parametrize("version", [114, 118])
def test_stata_columns_keep_their_types(read, path, version):
    FRAME.to_stata(path, write_index=False, version=version, convert_dates={"day": "td"})
    assert read(path).text == SHOWN
    assert read(path, missing=["-999", "high"]).text == SHOWN.replace("-999,high", ",")
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="damaged Stata"):
        read(path)


def test_a_stata_variable_is_text_only_if_each_value_has_its_own_label(read, path):
    frame = pd.DataFrame({"age": [30, 99], "score": [1, 2], "sex": [1, 2]})
    labels = {"age": {99: "refused"}, "score": {1: "low", 2: "low"}, "sex": {1: "f", 2: "m"}}
    frame.to_stata(path, write_index=False, value_labels=labels)
    assert read(path).text == "age,score,sex|30,1,f|99,2,m"


def test_parquet_columns_keep_their_types(read, path, monkeypatch):
    pytest.importorskip("pyarrow")
    FRAME.set_index("id").to_parquet(path)
    assert read(path).text == SHOWN
    monkeypatch.setattr(limits, "MOST_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        read(path)
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(InputError, match="damaged Parquet"):
        read(path)


def test_parquet_names_the_extra_that_it_needs(read, path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    path.write_bytes(b"PAR1\x15\0\0PAR1")
    with pytest.raises(InputError, match=r"regstudio\[parquet\]"):
        read(path)
    path.write_text("PAR1,PAR2\n1,2\n")
    assert read(path).text == "PAR1,PAR2|1,2"
