from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from psp_engine.errors import RunError
from psp_engine.experiments import build_experiment
from psp_engine.experiments.image import NOISES, psnr
from psp_engine.experiments.pictures import draw_school, read_picture, to_png


def saved(picture, kind="PNG", **options):
    target = BytesIO()
    picture.save(target, kind, **options)
    return target.getvalue()


def test_an_error_of_a_tenth_is_twenty_decibels():
    assert psnr(np.full((2, 2), 0.6), np.full((2, 2), 0.5)) == pytest.approx(20)


@pytest.mark.parametrize("noise", NOISES)
def test_a_robust_loss_recovers_more_than_a_squared_one(noise):
    findings = build_experiment("image", noise=noise, shares=0.3, size=64, k=6).run()
    quality = findings.tables["psnr"].set_index("method")["psnr"]
    assert min(quality["GRMF"], quality["RMF-MM"]) > quality["GRALS"] > quality["Noisy"]


def test_recovery_depends_on_the_noisy_picture_alone():
    experiment = build_experiment("image", shares=1, size=24, k=2)
    school, negative = (
        experiment.run(to_png([picture])) for picture in (draw_school(24), 1 - draw_school(24))
    )
    for method in ("GRMF", "RMF-MM", "GRALS"):
        np.testing.assert_array_equal(school.pictures[method], negative.pictures[method])


@pytest.mark.parametrize(
    ("mode", "colour", "grey"),
    [
        ("L", 51, 0.2),
        ("RGB", (51, 51, 51), 0.2),
        ("I;16", 13107, 0.2),
        ("RGBA", (0, 0, 0, 0), 1),
        ("1", 1, 1),
    ],
)
def test_any_kind_of_picture_becomes_small_and_grey(mode, colour, grey):
    picture = read_picture(saved(Image.new(mode, (200, 100), colour)), 64)
    assert picture.shape == (32, 64)
    np.testing.assert_allclose(picture, grey, atol=0.005)


def test_a_phone_photo_stands_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert read_picture(saved(Image.new("RGB", (64, 32)), "JPEG", exif=exif), 64).shape == (64, 32)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"student,task", "not a picture"),
        (to_png([draw_school(64)])[:200], "not a picture"),
        (saved(Image.new("L", (400, 4))), "too narrow"),
        (saved(Image.new("1", (8000, 8000))), "million pixels"),
    ],
    ids=["text", "cut short", "strip", "huge"],
)
def test_an_unusable_picture_gets_a_sentence(data, cause):
    with pytest.raises(RunError, match=cause):
        read_picture(data, 64)
