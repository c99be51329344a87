"""Takes desk.png of the desk on the sample class: python docs/desk.py. Needs Chromium."""

import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

command = [sys.executable, "-m", "grader", "demo", "--serve"]
desk = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
try:
    link = next(line.strip() for line in desk.stdout if line.startswith("http"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.goto(link)
        page.get_by_role("link", name="Eight queens").click()
        page.get_by_role("table").get_by_role("link", name="fay").click()
        page.wait_for_load_state()
        page.keyboard.type("iRight idea, but a queen is never taken back")
        page.keyboard.press("Tab")
        page.keyboard.type("+2\nl\nWhat is on the board when this call fails?")
        page.keyboard.press("Control+Enter")
        page.wait_for_selector(".code .comment")
        page.wait_for_selector("#said:empty", state="attached")
        page.evaluate("document.activeElement.blur(); work.scrollTop = 230")
        page.screenshot(path=Path(__file__).with_suffix(".png"))
finally:
    desk.terminate()
    desk.wait()
