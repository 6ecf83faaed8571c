from io import StringIO

import pandas as pd
import pytest
from PIL import Image
from typer import Typer
from typer.testing import CliRunner

from psp_engine import read_gradebook
from psp_engine.cli.lab import lab
from psp_engine.errors import PspError
from psp_engine.experiments import EXPERIMENTS, build_experiment, write_settings
from sample_data import SMALL_CLASS


def psp_lab(*arguments):
    app = Typer()
    app.command()(lab)
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_without_a_name_it_lists_the_experiments():
    assert [line.split(":")[0] for line in psp_lab().stdout.splitlines()[::2]] == list(EXPERIMENTS)


def test_saved_settings_replay_and_options_override_them(tmp_path):
    saved = tmp_path / "surface.json"
    saved.write_text(write_settings(build_experiment("surface", side=3, k=2)))
    outcome = psp_lab("surface", SMALL_CLASS.path, "--settings", saved, "--set", "k=3", "--table", "best")
    expected = build_experiment("surface", side=3, k=3).run(read_gradebook(SMALL_CLASS.path))
    assert (
        pd.read_csv(StringIO(outcome.stdout))["rmse"].tolist()
        == expected.tables["best"]["rmse"].round(6).tolist()
    )
    assert expected.verdict in outcome.stderr
    with pytest.raises(PspError, match="are for surface"):
        psp_lab("ranks", "--settings", saved)


def test_a_workbook_holds_every_table(tmp_path):
    psp_lab("reveal", "--out", tmp_path / "all.xlsx")
    assert list(pd.read_excel(tmp_path / "all.xlsx", None, engine="calamine")) == ["cells", "terms", "curve"]


def test_the_pictures_are_written_side_by_side_but_never_over_the_original(tmp_path):
    original, out = tmp_path / "photo.png", tmp_path / "recovered.png"
    Image.linear_gradient("L").save(original)
    psp_lab("image", original, "--set", "size=20", "--out", out)
    with Image.open(out) as strip:
        assert strip.size == (100, 20)
    with pytest.raises(PspError, match="input files"):
        psp_lab("image", original, "--out", original)
