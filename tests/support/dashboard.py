"""`towpath serve` in a `World`, and the Chromium that is on PATH."""

import json
import shutil
from contextlib import closing, contextmanager
from html import unescape
from http.client import HTTPConnection

from support.world import eventually

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Dashboard:
    def __init__(self, world, *flags, **options):
        self.world, self.process = world, world.start("serve", "--port", 0, "--json", *flags, **options)
        said = json.loads(self.process.stdout.readline())
        self.link, self.address, self.token = said["url"], said["address"], said["token"]

    def connect(self):
        return closing(HTTPConnection(self.address.removeprefix("http://"), timeout=120))

    def request(self, method, path, body=None, **headers):
        """A header that is None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        with self.connect() as connection:
            connection.request(method, path, body, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            return response.status, response.read().decode()

    def page(self, path):
        status, html = self.request("GET", path)
        assert status == 200, (path, html[-2000:])
        return unescape(html.partition("<main")[2].partition("</main>")[0])

    def order(self, run, do, subject="", **fields):
        """What it said, or the code with which it refused."""
        order = json.dumps({"do": do, "subject": subject, **fields})
        outcome = json.loads(self.request("POST", f"/runs/{run}", order)[1])
        return outcome["error"]["code"] if "error" in outcome else outcome["said"]

    def reaches(self, run, state):
        eventually(lambda: f">{state}</span>" in self.page(f"/runs/{run}/plan").partition("<nav")[0], 120)

    def stop(self):
        self.process.terminate()
        return self.world.finish(self.process)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "The tests need chromium."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)
