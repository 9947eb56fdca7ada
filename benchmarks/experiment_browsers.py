"""The manual's study of risk ratings, end to end: python benchmarks/experiment_browsers.py FOLDER

Scripted participants play it in Chromium and Firefox, by touch at a phone's size and by mouse at a
laptop's. The table must equal what they did, and the manual's `fit` must find what was planted.
The cases and the people are made up. `.ci/browsers` installs the browsers and runs this.
"""

import re
import shlex
import shutil
import subprocess
import sys
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from selenium import webdriver
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.wait import WebDriverWait

from whodecides._support.streams import stream
from whodecides.trials import read_trials

MANUAL = (Path(__file__).parents[1] / "docs/experiment.md").read_text("utf-8")
COMMAND = [sys.executable, "-m", "whodecides"]
DEVICES = {"phone": (390, 720, "touch"), "laptop": (1366, 650, "mouse")}
CASES, PEOPLE_EACH = 12, 6
READY = """const page = document.querySelector("section:has(.buttons):not(:has([aria-disabled]))");
return page && page.dataset.step !== arguments[0] && [page.dataset.screen, page.dataset.step];"""


def made_up_cases() -> pd.DataFrame:
    rng = stream(1, "cases")
    truth = np.arange(CASES) % 2
    advice = np.clip(np.round(2 + 6 * truth + rng.normal(0, 1.5, CASES)), 0, 10).astype(int)
    return pd.DataFrame(
        {
            "item": [f"case{n}" for n in range(CASES)],
            "text": [
                f"Case {n}. The borrower is {25 + 3 * n} years old, rents a flat, and has held "
                f"the same job for {1 + n % 5} years.\n\nThe loan is {2 + n},000 over three years."
                for n in range(CASES)
            ],
            "truth": truth,
            "advice": advice,
            "explanation": [
                f"With a loan half as large, the AI would have said {max(0, score - 2)}."
                for score in advice
            ],
        }
    )


def launch(name: str) -> Any:
    """With the installed drivers, so that Selenium fetches none."""
    options: Any = webdriver.FirefoxOptions() if name == "firefox" else webdriver.ChromeOptions()
    options.enable_bidi, options.binary_location = True, shutil.which(name)
    options.add_argument("--headless")
    if name == "firefox":
        return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))
    options.add_argument("--no-sandbox")
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


class Participant:
    """Guesses with much noise, and goes most of the way to any advice that is on the screen."""

    def __init__(self, driver: Any, pointer: str, name: str, cases: pd.DataFrame) -> None:
        self.driver, self.pointer, self.cases = driver, pointer, cases
        self.rng, self.rows = stream(1, "person", name), list[dict[str, Any]]()
        self.person: dict[str, Any] = {"age": int(self.rng.integers(18, 70)), "trust": np.nan}

    def find(self, selector: str) -> list[Any]:
        return list(self.driver.find_elements("css selector", selector))

    def press(self, element: Any, right_of_centre: float = 0, scroll: bool = False) -> None:
        """Without `scroll`, this fails unless the element is in view."""
        if scroll:
            self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        box = self.driver.execute_script("return arguments[0].getBoundingClientRect()", element)
        actions = ActionBuilder(self.driver, PointerInput(self.pointer, self.pointer), duration=0)
        x, y = box["x"] + box["width"] / 2 + right_of_centre, box["y"] + box["height"] / 2
        actions.pointer_action.move_to_location(round(x), round(y)).pointer_down().pointer_up()
        actions.perform()

    def rate(self) -> None:
        case = self.cases.iloc[int(re.findall(r"Case (\d+)", self.find("#item")[0].text)[0])]
        shown = re.findall(r"The AI says: (\d+)", self.find("section")[0].text)
        guess = 4 + 2 * case["truth"] + self.rng.normal(0, 2)
        rating = round(np.clip(0.3 * guess + 0.7 * int(shown[0]) if shown else guess, 0, 10))
        slider = self.find("input")[0]
        self.press(slider, (rating / 10 - 0.5) * (slider.size["width"] - slider.size["height"]))
        explanation = [each.text for each in self.find(".explanation")]
        assert explanation in ([], [case["explanation"]])
        self.rows.append(
            {"item": case["item"], "truth": 10 * case["truth"], "final": rating}
            | {"advice": int(shown[0]) if shown else np.nan, "explained": len(explanation)}
            | {"input": self.pointer}
        )

    def fill_in(self) -> None:
        if age := self.find("input[type=text]"):
            age[0].send_keys(str(self.person["age"]))
            self.press(self.find(".options label")[1], scroll=True)
            self.find("textarea")[0].send_keys("=1+1, schön")
            return
        rely, wary, knew = (int(x) for x in self.rng.integers(1, 6, 3))
        for box, rating in zip(self.find("fieldset"), (rely, wary, 2, knew), strict=True):
            self.press(box.find_elements("css selector", "label")[rating - 1], scroll=True)
        self.person["trust"] = (rely + 6 - wary + knew) / 3

    def play(self, pictures: Path) -> pd.DataFrame:
        step, wait = None, WebDriverWait(self.driver, 30, 0.03)
        while True:
            name, step = wait.until(methodcaller("execute_script", READY, step))
            if name == "answer":
                self.rate()
            elif name == "questionnaire":
                self.fill_in()
            if name != "answer" or len(self.rows) == 1:
                self.driver.save_screenshot(f"{pictures}-{int(step or -1) + 1:02}-{name}.png")
            if name == "debrief":
                assert self.find("a")[0].get_attribute("href").endswith("YOURCODE")
                return pd.DataFrame(self.rows).assign(**self.person)
            button = self.find(".buttons button")[int(name == "quiz")]
            self.press(button, scroll=name == "questionnaire")


def play_all(address: str, cases: pd.DataFrame, pictures: Path) -> pd.DataFrame:
    done = []
    for browser in ("chromium", "firefox"):
        with launch(browser) as driver:
            for device, (width, height, pointer) in DEVICES.items():
                driver.browsing_context.set_viewport(
                    context=driver.current_window_handle,
                    viewport={"width": width, "height": height},
                )
                for number in range(PEOPLE_EACH):
                    name = f"{browser}-{device}-{number}"
                    driver.get(f"{address}?PROLIFIC_PID={name}")
                    assert driver.execute_script("return innerWidth") == width
                    done.append(Participant(driver, pointer, name, cases).play(pictures / name))
                print(f"{browser}, {width} × {height}: {PEOPLE_EACH} finished", flush=True)
    return pd.concat(done, ignore_index=True)


def check_fit(folder: Path, command: list[str], played: pd.DataFrame) -> None:
    subprocess.run(command, cwd=folder, check=True)
    errors = (played["final"] - played["truth"]).abs().groupby(played["advice"].notna()).mean()
    by_hand = errors[True] - errors[False]
    found = pd.read_csv(folder / "fits/contrasts.csv").query("kind == 'planned'").iloc[0]
    print(f"Error with advice less without: {by_hand:.2f} by hand, and from `fit`:\n{found}")
    assert found["low"] < by_hand < found["high"] < 0


def main(folder: Path) -> None:
    (pictures := folder / "screens").mkdir(parents=True)
    config, lines = re.findall(r"(# risk\.yaml\n.*?)```\s+```sh\n(.*?)```", MANUAL, re.S)[0]
    build, fit = (COMMAND + shlex.split(line)[1:] for line in lines.splitlines())
    (folder / "risk.yaml").write_text(config, "utf-8")
    (cases := made_up_cases()).to_csv(folder / "cases.csv", index=False)
    subprocess.run(build, cwd=folder, check=True)
    serve = [*COMMAND, "experiment", "serve", "risk", "--port", "0"]
    with subprocess.Popen(serve, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            played = play_all(
                re.findall(r"http://\S+", server.stdout.readline())[0], cases, pictures
            )
        finally:
            server.kill()
    stored = read_trials(folder / "risk/data").table
    pd.testing.assert_frame_equal(stored[list(played)], played, check_dtype=False)
    print(f"{len(stored)} trials and every score are stored as played.", flush=True)
    check_fit(folder, fit, played)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
