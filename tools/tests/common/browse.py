#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""usage: browse.py PAGE [SCREENSHOT]

Uses a page of "cpuclk report --html" in Chromium, and prints as JSON what a person would see.
"""
import json
import pathlib
import sys
import tempfile

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = """headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking
disable-component-update disable-sync disable-dev-shm-usage hide-scrollbars window-size=1200,900"""
# The lightness, from 0 to 255, of the map at a share of its width and at a CPU.
LIGHTNESS = """const [share, cpu] = arguments, x = LEFT + share * mapWidth(), y = TOP + (yOf(cpu) + yOf(cpu + 1)) / 2;
const [r, g, b] = canvas.getContext('2d').getImageData(x, y, 1, 1).data;
return Math.round(0.21 * r + 0.72 * g + 0.07 * b);"""


def use(browser):
    def find(name):
        return browser.find_element(By.ID, name)

    seen = {"summary": find("summary").text, "whole": find("view").text, "list": find("episodes").text,
            "height": find("map").size["height"], "images": len(browser.find_elements(By.TAG_NAME, "img"))}
    if len(sys.argv) > 2:
        browser.save_screenshot(sys.argv[2])
    mouse = webdriver.ActionChains(browser, duration=0)
    mouse.move_to_element(find("map")).click_and_hold().move_by_offset(110, 0).release().perform()
    seen["dragged"] = find("view").text
    find("all").click()
    seen["again"] = find("view").text
    find("episodes").find_element(By.TAG_NAME, "button").click()
    slow = browser.execute_script("return data.episodes[0].cpus")
    seen["slow"] = browser.execute_script(LIGHTNESS, 0.5, slow[len(slow) // 2])
    seen["before"] = browser.execute_script(LIGHTNESS, 0.1, slow[len(slow) // 2])
    mouse.move_to_element(find("map")).perform()
    seen["pointed"] = find("pointed").text
    seen["requests"] = browser.execute_script("return performance.getEntriesByType('resource').length")
    seen["errors"] = [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    return seen


def main():
    options = webdriver.ChromeOptions()
    with tempfile.TemporaryDirectory() as profile:
        for flag in FLAGS.split() + ["user-data-dir=" + profile]:
            options.add_argument("--" + flag)
        with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as browser:
            browser.get(pathlib.Path(sys.argv[1]).resolve().as_uri())
            print(json.dumps(use(browser)))


main()
