"""Times what happens in a page. The browser's clock and this process's are the same one."""

import shutil
from collections.abc import Callable

from playwright.sync_api import Locator, Page

# `when` resolves to the time at which a test first holds, with the page laid out. `tapped` is the last tap's.
CLOCK = """
const now = () => (performance.timeOrigin + performance.now()) / 1000;
window.when = (root, holds) => new Promise((resolve) => {
  const observer = new MutationObserver(() => {
    if (!holds()) return;
    observer.disconnect();
    document.body.offsetHeight;
    resolve(now());
  });
  observer.observe(root, { subtree: true, childList: true, attributes: true, characterData: true });
});
addEventListener("pointerup", () => (window.tapped = now()), true);
"""
APART = 0.5  # seconds after each tap, so that the daemon asks for its user's rights each time, as in real use
PHONE = {"width": 390, "height": 844}


def lacks_chromium() -> bool:
    """Says so too."""
    if lacks := not (shutil.which("chromium") or shutil.which("chromium-browser")):
        print("  left out: Chromium is not installed")
    return lacks


def until_changed(target: Locator, cause: Callable[[], float]) -> float:
    """Seconds from the time that `cause` returns until the element has other text, or is gone."""
    target.evaluate(
        """(node) => {
          const before = node.textContent;
          window.changed = when(node.getRootNode(), () => !node.isConnected || node.textContent !== before);
        }"""
    )
    start = cause()
    return target.page.evaluate("changed") - start


def tap(page: Page, target: Locator, arrival: Callable[[], float]) -> float:
    """Seconds from the finger's lifting until the time that `arrival` returns."""
    target.click()
    return arrival() - page.evaluate("tapped")
