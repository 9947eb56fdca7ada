import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from whodecides._support.files import read_table, write_table
from whodecides.report.page import Section, literal, paragraph, plain, table, write_page
from whodecides.report.style import new_figure, save_figure

AWKWARD = ["<script>", "=1+1", r"$x\oops$", "../a", "@SUM(A1)", "'=1", "007"]


def test_in_a_page(tmp_path):
    blocks = [paragraph("`<script>`"), table(pd.DataFrame({"<script>": AWKWARD}), '"><script>')]
    section = Section(title="<script>", findings=AWKWARD, blocks=blocks)
    write_page(tmp_path / "page.html", "<script>", [section], warnings=AWKWARD)
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page
    assert "<td>&lt;script&gt;</td>" in page


def test_in_a_plot_and_its_spreadsheet(tmp_path):
    figure, axes = new_figure(size=(4, 3))
    axes.barh(AWKWARD, 1)
    save_figure(tmp_path / "plot.png", figure, pd.DataFrame({"participant": AWKWARD}))
    lines = (tmp_path / "plot.csv").read_text().splitlines()
    assert [lines[2], lines[5]] == ["'=1+1", "'@SUM(A1)"]
    assert read_table(tmp_path / "plot.csv")["participant"].tolist() == AWKWARD


@given(st.lists(st.text("=+-@'1.a,\"", min_size=1), min_size=1))
def test_a_table_reads_back_as_it_was_written(tmp_path_factory, ids):
    file = tmp_path_factory.getbasetemp() / "ids.csv"
    write_table(file, pd.DataFrame({"participant": ids, "trial": 1}))
    assert read_table(file)["participant"].tolist() == ids


def test_backticks_in_a_label_are_no_markup(tmp_path):
    sentence = f"Under `softmax`, {literal('a`b`c`')} differs from `{literal('d`')}`."
    cells = table(pd.DataFrame({"condition": ["`e`"], "note": ["`f`"]}), "", prose=["note"])
    write_page(tmp_path / "page.html", "", [Section(title="", findings=[sentence], blocks=[cells])])
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "Under <code>softmax</code>, a`b`c` differs from <code>d`</code>." in page
    assert "<td>`e`</td><td><code>f</code></td>" in page
    assert plain(sentence) == "Under `softmax`, a`b`c` differs from `d``."


def test_chinese_labels_are_drawn_and_missing_characters_are_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("matplotlib.font_manager.findSystemFonts", list)  # whatever is installed

    def drawn(label):
        figure, axes = new_figure(size=(4, 2))
        axes.barh([label], 1)
        save_figure(tmp_path / "plot.png", figure, pd.DataFrame())
        return (tmp_path / "plot.png").read_bytes()

    assert drawn("对照") != drawn("实验")  # boxes would look the same
    assert not capsys.readouterr().err
    drawn("\N{EGYPTIAN HIEROGLYPH A001}\N{TANGUT COMPONENT-001}\N{NUSHU ITERATION MARK}")
    assert "No installed font has" in capsys.readouterr().err
