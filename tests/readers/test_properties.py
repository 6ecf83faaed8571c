import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from psp_engine import GradebookError
from psp_engine.readers import Source, read
from tests.readers.files import CONTAINERS, LAYOUTS, Course, as_text

seeds = st.integers(0, 10**6)
containers = st.sampled_from(sorted(CONTAINERS))
layouts = st.sampled_from(LAYOUTS)


def read_or_refuse(data):
    try:
        book = read(Source("class.csv", data)).book
    except GradebookError as error:
        assert str(error).endswith(".")
    else:
        assert min(book.shape) > 0
        assert np.isfinite(book.points[book.fitted]).all()
        assert (book.scale > 0).all()


@pytest.mark.parametrize(("name", "write"), LAYOUTS)
@settings(max_examples=6, derandomize=True, deadline=None)
@given(seed=seeds, container=containers)
def test_a_gradebook_survives_each_layout_and_container(name, write, seed, container):
    course = Course.random(seed)
    reading = read(Source("class", CONTAINERS[container](write(course))))
    assert reading.layout == name
    assert list(reading.book.scores.index) == course.ids
    assert list(reading.book.scores.columns) == course.tasks
    assert list(reading.book.tasks["max_points"]) == course.maxima
    np.testing.assert_array_equal(reading.book.points, course.points)
    assert not reading.report.odd_cells


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    seeds,
    layouts,
    containers,
    st.lists(st.tuples(seeds, st.integers(0, 30), st.binary(max_size=3)), max_size=4),
)
def test_damaged_bytes_are_read_or_refused(seed, layout, container, edits):
    data = bytearray(CONTAINERS[container](layout[1](Course.random(seed))))
    for place, length, new in edits:
        start = place % (len(data) + 1)
        data[start : start + length] = new
    read_or_refuse(bytes(data))


AWKWARD = [
    *["", "inf", "1e99", "-1", "0", "1/0", "3/4", "1,234", "1.234", "1.2.3", "50%", "A", "P", "F", '"', "٣"],
    *[
        "Max",
        "Points",
        "Total",
        "Average",
        "Date",
        "Weight",
        "Student",
        "ID",
        "name",
        "task",
        "score",
        "term",
    ],
    *["key", "due", "Q (0)", "Q (20)", "0001-01-01", "31/31/31", "Max Points", "00001"],
]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    seeds,
    layouts,
    st.lists(st.tuples(seeds, seeds, st.sampled_from(AWKWARD) | st.text(max_size=5)), max_size=12),
)
def test_awkward_cells_are_read_or_refused(seed, layout, edits):
    rows = [row for row in layout[1](Course.random(seed)) if row]
    for row, column, text in edits:
        cells = rows[row % len(rows)]
        cells[column % len(cells)] = text
    read_or_refuse(as_text(rows))


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.integers(1, 5).flatmap(lambda n: st.lists(st.tuples(*[st.sampled_from(AWKWARD)] * n), max_size=5)))
def test_tables_of_keywords_are_read_or_refused(rows):
    read_or_refuse(as_text(rows))
