"""Drive the dashboard through its entry script, without a browser."""

from pathlib import Path

import pytest
from streamlit.testing.v1 import AppTest

import dashboard
from dashboard.hosting import HOSTING
from dashboard.opening import open_sample
from dashboard.visitors import DESKS, new_token
from sample_data import SMALL_CLASS


@pytest.fixture(scope="session", autouse=True)
def data_folder(tmp_path_factory):
    """Keep this process, and any that it starts, away from the user's own courses."""
    HOSTING.data = tmp_path_factory.mktemp("data")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSP_DATA", str(HOSTING.data))
        yield


@pytest.fixture
def visitor():
    return new_token()


@pytest.fixture
def desk(visitor):
    """The empty desk behind `open_page`."""
    desk = DESKS.of(visitor)
    yield desk
    desk.stop_jobs()


@pytest.fixture
def class_desk(desk):
    """The same desk with the small sample class open."""
    open_sample(desk, SMALL_CLASS)
    return desk


@pytest.fixture
def open_page(visitor, desk):
    """`open_page("scores")` returns an `AppTest` on that page. Each call is like a refresh."""

    def open_page(name):
        app = AppTest.from_file(Path(dashboard.__file__).with_name("app.py"), default_timeout=120)
        app.session_state["visitor"] = visitor
        app.switch_page(f"app_pages/{name}.py").run()
        assert not app.exception
        return app

    return open_page
