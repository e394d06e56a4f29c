"""Home Assistant's own pages in Chromium, and the tiles on them."""

import os
from pathlib import Path

from tests.support.real_home_assistant import PASSWORD

PATIENCE = 60_000  # milliseconds


def sign_in(browser, hass, name, path, width=1100, height=900, **options):
    """A browser of that user's own, signed in through the form. `page.errors` holds the card's exceptions."""
    page = browser.new_context(viewport={"width": width, "height": height}, **options).new_page()
    page.set_default_timeout(PATIENCE)
    page.errors = []
    page.on("pageerror", lambda error: "/edgerec/" in (error.stack or "") and page.errors.append(error))
    page.goto(hass.url + path)
    page.locator("input[name=username]").fill(name.lower())
    page.locator("input[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    return page


def click(within, name, role="button"):
    within.get_by_role(role, name=name).first.click()


def tile(within, label, kind="action"):
    return within.locator(f".er-{kind}", has_text=label).first


def tap(one):
    one.locator(".er-press").click()


def labels(within):
    within.locator(".er-action").first.wait_for()
    return within.locator(".er-action .er-label").all_text_contents()


def keep_picture(page, name):
    """With HASS_SCREENSHOTS=FOLDER, the pages are saved there."""
    if folder := os.environ.get("HASS_SCREENSHOTS"):
        page.wait_for_timeout(1000)
        page.screenshot(path=Path(folder, f"{name}.png"))
