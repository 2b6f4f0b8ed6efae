#!/usr/bin/env python3
"""Opens Strata's pages in Chromium, light and dark, and steps through their solutions by button and by key.

Usage: scripts/browser.py STRATA [FOLDER_FOR_SCREENSHOTS]. It needs chromium and chromedriver on the PATH.
"""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any

TITLE = "<img src=x onerror=\"document.title='run'\"> & </title>"
LEFT, RIGHT, HOME, END = "\ue012", "\ue014", "\ue011", "\ue010"

# The board as it is laid out: for each piece its kind, and the row and the column of the cell under it.
PIECES = """
const middle = (element) => { const box = element.getBoundingClientRect(); return [box.x + box.width / 2, box.y + box.height / 2]; };
const cells = [...document.querySelectorAll("#stepper svg > path")].map(middle);
const rank = (value, axis) => new Set(cells.map((cell) => Math.round(cell[axis])).filter((other) => other < value - 5)).size;
return [...document.querySelectorAll("#stepper .piece")].map((piece) => {
  const [x, y] = middle(piece.firstChild);
  return [piece.textContent || piece.firstChild.getAttribute("class"), rank(y, 1), rank(x, 0)];
});
"""

Piece = tuple[str, int, int]


class Browser:
    def __init__(self, port: str) -> None:
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
        flags += ["--disable-component-update", "--disable-sync", "--window-size=900,1300"]
        flags += ["--no-sandbox"] * (os.geteuid() == 0)
        options = {"binary": shutil.which("chromium"), "args": flags}
        capabilities = {"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}}
        self.address = f"http://127.0.0.1:{port}/session"
        self.address += "/" + self.call("", {"capabilities": {"alwaysMatch": capabilities}})["sessionId"]

    def call(self, path: str, body: object = None, method: str | None = None) -> Any:
        request = urllib.request.Request(self.address + path, None if body is None else json.dumps(body).encode(), method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return json.load(response)["value"]

    def script(self, text: str) -> Any:
        return self.call("/execute/sync", {"script": text, "args": []})

    def open(self, page: Path, scheme: str) -> None:
        features = [{"name": "prefers-color-scheme", "value": scheme}, {"name": "prefers-reduced-motion", "value": "reduce"}]
        self.call("/goog/cdp/execute", {"cmd": "Emulation.setEmulatedMedia", "params": {"features": features}})
        self.call("/url", {"url": page.as_uri()})

    def click(self, selector: str) -> None:
        (element,) = self.call("/element", {"using": "css selector", "value": selector}).values()
        self.call(f"/element/{element}/click", {})

    def press(self, key: str) -> None:
        strokes = [{"type": kind, "value": key} for kind in ["keyDown", "keyUp"]]
        self.call("/actions", {"actions": [{"type": "key", "id": "keys", "actions": strokes}]})


def expect(found: object, wanted: object, what: str) -> None:
    if found != wanted:
        raise SystemExit(f"FAILED: {what}: {found!r}, not {wanted!r}")


def pieces_of(state: str) -> list[Piece]:
    """Reads a state as Strata writes it, apart from the code that draws it."""
    marks = {"@": "player", "+": "player", "$": "box", "*": "box"} if "#" in state else {"@": "player", "&": "player", "*": "crystal", "O": "crystal"}
    cells = [(mark, row, column) for row, line in enumerate(re.split("[/|]", state)) for column, mark in enumerate(line)]
    return sorted((marks.get(mark, mark), row, column) for mark, row, column in cells if mark in marks or mark.isdigit())


def step_through(browser: Browser, states: list[str], name: str) -> None:
    def is_at(step: int) -> None:
        expect(browser.script("return document.getElementById('step').textContent"), f"Move {step} of {len(states) - 1}", name)
        expect(sorted(map(tuple, browser.script(PIECES))), pieces_of(states[step]), f"{name} after {step} moves")

    browser.press(LEFT)
    is_at(0)
    for step in range(1, len(states)):
        browser.press(RIGHT) if step % 2 else browser.click("#next")
        is_at(step)
    last = len(states) - 1
    for action, step in [(RIGHT, last), (LEFT, last - 1), ("#back", last - 2), (HOME, 0), (END, last), ("#first", 0), ("#last", last), (".moves span", 1)]:
        browser.click(action) if len(action) > 1 else browser.press(action)
        is_at(step)


def check(browser: Browser, strata: str, shots: Path | None) -> None:
    def run(job: str) -> bytes:
        return subprocess.check_output([strata, *shlex.split(job)], stderr=subprocess.DEVNULL)

    Path("level.xsb").write_text(f"######\n#.   #\n# $ $##\n###  +#\n  #####\nTitle: {TITLE}\n")
    Path("level.crystal").write_text("*....\n.o...\n....+\n.@.+E\n")
    Path("record.hsb").write_text(json.loads(run("records sokoban --cells 7 --grid hex --format json"))["level"])
    for name, job, solved_by in [
        ("tiles", "solve tiles:3x3 --start 647/85-/321", None),
        ("sokoban", "solve level.xsb", None),
        ("crystal", "solve level.crystal", None),
        ("records", "records sokoban --cells 7 --grid hex", "replay record.hsb"),
        ("count", "count tiles:3x3", ""),
    ]:
        page = Path(f"{name}.html").resolve()
        page.write_bytes(run(f"{job} --format html"))
        for scheme, background in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 23, 28)")]:
            browser.open(page, scheme)
            expect(browser.script("return getComputedStyle(document.body).backgroundColor"), background, name)
            if shots:
                (shots / f"{name}-{scheme}.png").write_bytes(base64.b64decode(browser.call("/screenshot")))
        if solved_by is None:
            result = json.loads(run(f"{job} --boards --format json"))
            step_through(browser, [result["start"], *result["boards"]], name)
        elif solved_by:
            moves = json.loads(run(f"{job} --format json"))["moves"]
            plays = [[strata, *solved_by.split(), moves[:step], "--format", "json"] for step in range(len(moves) + 1)]
            step_through(browser, [json.loads(subprocess.run(play, capture_output=True, check=False).stdout)["end"] for play in plays], name)
        else:
            shown = "return [...document.querySelectorAll('.linear, .log')].map((plot) => plot.offsetHeight > 0)"
            expect(browser.script(shown), [True, False], "the scale at first")
            browser.click("label[for=log]")
            expect(browser.script(shown), [False, True], "the scale after a click")
        if name == "sokoban":
            expect(browser.script("return [document.images.length, document.title]"), [0, f"level.xsb, level 1 ({TITLE}), metric moves"], "the title")
        expect(browser.call("/se/log", {"type": "browser"}), [], f"the console of {name}")
        print(f"ok: {job}")


def main() -> None:
    if len(sys.argv) not in (2, 3) or not shutil.which("chromedriver"):
        sys.exit(__doc__)
    strata, shots = os.path.abspath(sys.argv[1]), Path(sys.argv[2]).resolve() if sys.argv[2:] else None
    with tempfile.TemporaryDirectory() as folder, subprocess.Popen(["chromedriver", "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        os.chdir(folder)
        os.environ["STRATA_RUNS"] = f"{folder}/runs"
        try:
            started = next(line for line in driver.stdout or [] if "successfully" in line)
            browser = Browser(re.findall(r"\d+", started)[-1])
            try:
                check(browser, strata, shots)
            finally:
                browser.call("", method="DELETE")
        finally:
            driver.terminate()


if __name__ == "__main__":
    main()
