"""A real JupyterLab on loopback, and a Chromium page to drive it."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import pytest

PATIENCE_SECONDS = 120

# Each window would load two pages for the address bar, which costs more than most of our own.
LESS_WORK = ["--disable-gpu", "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]

SETTINGS = {
    # Keep every cell in the page, not only those in view.
    "@jupyterlab/notebook-extension:tracker": {"windowingMode": "none"},
    "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": False},
}


@dataclass(frozen=True)
class Server:
    address: str
    token: str

    def url(self, path):
        """The address of `path`, such as "lab/tree/a.ipynb" or "formgrader", with the token."""
        return f"{self.address}{path}?token={self.token}"


@contextmanager
def running_lab(folder, home):
    """Serve `folder`, with Jupyter's own files under `home` and none of the user's settings."""
    for plugin, values in SETTINGS.items():
        file = home / "settings" / f"{plugin.replace(':', '/')}.jupyterlab-settings"
        file.parent.mkdir(parents=True)
        file.write_text(json.dumps(values))
    token = secrets.token_hex()
    environment = os.environ | {
        "JUPYTER_TOKEN": token,
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "IPYTHONDIR": str(home / "ipython"),
    }
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root"]
    command += ["--ip=127.0.0.1", "--port=0", "--LabApp.extension_manager=readonly"]
    log = home / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output
        )
    try:
        yield Server(announced_address(process, home / "runtime", log), token)
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


def announced_address(process, runtime, log):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if "is running at" in log.read_text():
            (announcement,) = runtime.glob("jpserver-*.json")
            return json.loads(announcement.read_text())["url"]
        time.sleep(0.1)
    pytest.fail(f"JupyterLab did not start:\n{log.read_text()}")


def _start_lab(browser, tmp_path_factory):
    """`start_lab(folder)` gives a Server that runs in that folder until the fixture ends."""
    with ExitStack() as servers:
        yield lambda folder: servers.enter_context(
            running_lab(folder, tmp_path_factory.mktemp("jupyter"))
        )


start_lab = pytest.fixture(_start_lab, name="start_lab")
start_shared_lab = pytest.fixture(_start_lab, name="start_shared_lab", scope="module")


# Playwright holds an event loop while it is open, which would upset later tests that run kernels.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=LESS_WORK)


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1400, "height": 1000}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield context.new_page()
