import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from whodecides.files import read_table, write_table
from whodecides.report.page import Section, paragraph, table, write_page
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
