import os
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

import fdkeras
from tests.helpers import tone, write_wav

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
LABELS = ['"><img src=x onerror=document.title=1> $x^2$ {{ 1 }}', "W" * 120]


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not installed")
def test_the_pages_fit_any_screen_keep_labels_as_text_and_fetch_nothing(diagnoser, tmp_path, monkeypatch):
    monkeypatch.setattr(diagnoser, "run", replace(diagnoser.run, labels=LABELS))
    for name, label in zip(("high", "low"), LABELS, strict=True):
        write_wav(tmp_path / "data" / label / "a.wav", tone(name, 0.3, seed=9))
    pages = [tmp_path / "evaluation.html", tmp_path / "predictions.html"]
    assert fdkeras.report.of_evaluation(diagnoser, tmp_path / "data", pages[0])["accuracy"] == 1
    fdkeras.report.of_predictions(diagnoser, tmp_path / "data", pages[1])

    requests, complaints = [], []
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        tab.on("request", lambda request: requests.append(request.url))
        tab.on("console", lambda message: complaints.append(message.text))  # Bad SVG, or a blocked request.
        for page in pages:
            tab.goto(page.as_uri())
            assert set(tab.locator(".class bdi").all_text_contents()) == set(LABELS)
            assert tab.locator("img, script").count() == 0
            for width in (1280, 360):
                tab.set_viewport_size({"width": width, "height": 800})
                assert tab.evaluate("document.documentElement.scrollWidth") <= width
                assert tab.locator("figure image").first.bounding_box()["width"] > 200
    assert ([url for url in requests if not url.startswith("data:")], complaints) == (
        [page.as_uri() for page in pages],
        [],
    )
