import plotly.graph_objects as go
import pytest

from dashboard.lab.bench import to_html

DEMONSTRATIONS = {
    "GAK paper": ["Error surface", "Evolution", "Test cells", "Memorising"],
    "GRMF paper": ["Wrong scores", "Picture", "α × λ", "Ranks", "Solvers"],
}


@pytest.fixture
def open_lab(desk, open_page):
    def open_lab(topic, title):
        desk.choose("lab.topic", topic)
        desk.choose(f"lab.{topic}", title)
        return open_page("lab")

    return open_lab


def words(app):
    return " ".join(part.value for part in [*app.main.markdown, *app.main.caption]).replace("\\", "")


def press(app, label):
    return next(button for button in app.button if button.label == label).click().run()


@pytest.mark.parametrize(
    ("topic", "title"), [(topic, title) for topic, titles in DEMONSTRATIONS.items() for title in titles]
)
def test_each_demonstration_works_without_a_gradebook(open_lab, topic, title):
    app = open_lab(topic, title)
    assert app.get("plotly_chart")
    assert "A synthetic" in words(app)
    assert [button.label for button in app.get("download_button")] == ["Figure", "Tables", "Settings"]


@pytest.mark.parametrize("title", ["Graphs", "Transcripts"])
def test_sections_that_need_a_file_offer_a_sample(open_lab, title):
    assert any("sample" in button.label for button in open_lab("GRMF paper", title).button)


def test_the_answer_stays_hidden_until_it_is_revealed(desk, open_page):
    assert "×" not in words(open_page("lab"))
    desk.choose("lab.stage", "Predict")
    predicted = words(open_page("lab"))
    assert ") + (" in predicted
    assert "typically missed" not in predicted
    desk.choose("lab.stage", "Reveal")
    assert "typically missed" in words(open_page("lab"))


def test_the_open_gradebook_is_used_unless_switched_off(class_desk, open_lab):
    app = open_lab("GAK paper", "Error surface")
    assert "32 students" in words(app)
    assert "A synthetic class" in words(app.toggle("lab.synthetic").set_value(True).run())
    assert not app.toggle("lab.gak.paper").set_value(True).run().exception


def test_a_background_result_is_shown_only_for_its_own_settings(desk, open_lab):
    desk.choose("lab.runs", 3)
    press(open_lab("GAK paper", "Searches compared"), "Start")
    desk.job("lab.searches").wait()
    app = open_lab("GAK paper", "Searches compared")
    assert app.dataframe[0].value["Fits"].tolist() == [147] * 5
    assert not app.select_slider("lab.runs").set_value(5).run().dataframe


def test_a_saved_figure_carries_its_library_once_and_no_upload_button():
    page = to_html([go.Figure(), go.Figure()])
    assert 3e6 < len(page) < 7e6
    assert "<script src" not in page
    assert page.count('"showSendToCloud": false') == 2
