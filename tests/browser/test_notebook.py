from playwright.sync_api import expect

from neuron_lab import show
from nncore import train_perceptron


def test_a_shown_run_plays_with_no_server_and_its_frame_fits_it(browser):
    with browser.new_context(offline=True, viewport={"width": 500, "height": 700}) as context:
        page = context.new_page()
        page.set_content(show(train_perceptron([[0, 0], [1, 2], [2, 1]], [0, 1, 0]))._repr_html_())
        player = page.frame_locator("iframe").locator(".player")
        player.press("Home")
        player.press("ArrowRight")
        expect(player).to_have_attribute("data-frame", "1")
        page.frames[1].wait_for_function("document.documentElement.scrollHeight === innerHeight")
