"""TAs at the marking page and the report, in Chromium."""

import asyncio
import http.client
import re
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import pytest
from classes import exported, record, set_guide
from support import edit_source
from tornado import netutil

from glmcourse import cli
from glmcourse.authoring import release
from glmcourse.course.result import Verdict
from glmcourse.gradebook.database import open_gradebook
from glmcourse.marking import actions, launch, server
from glmcourse.marking.questions import OpenAssignment, Questions

PATIENCE_SECONDS = 60


@contextmanager
def serving(course, token, port=0):
    """The page's server, on a thread of this process. Gives its port."""
    sockets, loop = netutil.bind_sockets(port, "127.0.0.1"), asyncio.new_event_loop()
    stop = asyncio.Event()

    async def serve():
        with open_gradebook(course) as gradebook:
            questions = Questions(OpenAssignment(course, gradebook, "mini"))
            running = server.start(questions, sockets, token, lambda: None)
            await stop.wait()
            running.stop()
            await running.close_all_connections()

    thread = threading.Thread(target=loop.run_until_complete, args=(serve(),))
    thread.start()
    try:
        yield sockets[0].getsockname()[1]
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()
        loop.close()


@pytest.fixture
def port(course):
    set_guide(course)
    with serving(course, "secret") as number:
        yield number


class TA:
    def __init__(self, page, name, address):
        self.page, self.errors = page, []
        page.on("pageerror", self.errors.append)
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        page.fill("#welcome[open] #name", name)
        self.press("Enter")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def sees(self, text, where="body"):
        self.page.locator(where).get_by_text(text).locator("visible=true").first.wait_for()

    def reads(self):
        return self.page.locator("#answer").locator("visible=true").inner_text()

    def saves(self, *keys):
        """Returns the answer that was marked."""
        answer = self.reads()
        self.press(*keys, "Enter")
        return answer


@pytest.fixture
def ta(browser):
    """`ta(name, port)` opens the page in a browser of their own."""
    with ExitStack() as stack:
        opened = []

        def start(name, port, token="secret"):
            context = stack.enter_context(
                browser.new_context(viewport={"width": 1280, "height": 720})
            )
            context.set_default_timeout(PATIENCE_SECONDS * 1000)
            opened.append(TA(context.new_page(), name, f"http://127.0.0.1:{port}/?token={token}"))
            return opened[-1]

        yield start
        assert not [error for each in opened for error in each.errors]


def test_two_tas_share_the_class_and_neither_overwrites_the_other(course, port, ta):
    record(course, {str(n): f"Answer {n}" for n in range(8)} | {"8": "Answer 0", "9": ""})
    a, b, given = ta("A", port), ta("B", port), {}
    for _ in range(4):
        first = a.saves("f", "3")
        given |= {first: 2, b.saves("2"): 1}
    a.sees("All saved")
    b.sees("All saved")
    assert len(given) == 8
    expected = {text[-1]: score for text, score in given.items()}
    expected |= {"8": expected["0"], "9": 0}
    assert exported() == expected

    # Both turn to A's last answer, and B saves first.
    a.press("b")
    a.sees(first, "#answer")
    b.press("l")
    b.page.locator("#list").get_by_text(first).click()
    b.page.locator("#list").wait_for(state="hidden")
    b.saves("0")
    b.sees("All saved")
    a.saves("f")
    a.sees("Your mark of 3 was not saved")
    assert exported()[first[-1]] == 0
    a.page.get_by_role("button", name="Compare").click()
    a.sees("B gave 0")
    a.saves()
    a.sees("Everything is marked")
    a.sees("mean 1.0", "#markers")
    assert exported() == expected | {s: 3 for s in expected if first[-1] == s.replace("8", "0")}


def test_a_rubric_change_is_shown_and_then_rescores(course, port, ta):
    hostile = "$x^2$ <img src=x onerror='window.ran = true'> [a](javascript:window.ran=true)"
    record(course, {str(n): f"{n} {hostile}" for n in range(3)})
    a = ta("A", port)
    a.reads()
    a.press("Enter")
    a.sees("Tick an item")
    assert a.page.locator("#answer math").count() == 1
    a.press("f", "c")
    a.page.keyboard.type("Well put.")
    full = a.saves()[0]
    a.sees("Well put.", "#remarks")
    partial = a.saves("1", "q")[0]
    a.sees("2 marked, 1 left")

    a.press("i")
    a.page.get_by_label("Points").locator("visible=true").nth(1).fill("1.5")
    a.page.click("#add-item")
    a.page.keyboard.type("0.5")
    a.press("Tab")
    a.page.keyboard.type("is brief.")
    a.press("Enter")
    a.sees("1 student: 2 → 1.5")
    assert exported()[partial] == 2
    a.press("Enter")
    a.page.locator("#editor").wait_for(state="hidden")
    last = a.saves("4")[0]
    a.sees("Everything is marked")
    assert exported() == {full: 3, partial: 1.5, last: 0.5}
    assert a.page.evaluate("window.ran") is None
    with open_gradebook(course) as gradebook:
        comment = gradebook.find_comment("why_half", "mini", "mini", partial).comment
    assert comment.endswith("- ✗ 0/0.5: is brief.\n\nWell put.")


@contextmanager
def command():
    """`glmcourse mark` itself, which ends by being killed."""
    script = "import glmcourse.cli as c; c.main()"
    arguments = [sys.executable, "-c", script, "mark", "mini", "--no-browser", "--port=0"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        try:
            lines = (re.search(r"//127.0.0.1:(\d+)/\?token=(\w+)", line) for line in process.stdout)
            yield next(filter(None, lines)).groups()
        finally:
            process.kill()


def test_no_mark_is_lost_to_a_killed_server_or_a_reload(course, ta):
    set_guide(course, "Because.\n\n**Marking guide.** Use your judgement.")
    record(course, {str(n): f"Answer {n}" for n in range(3)})
    with command() as (port, token):
        a = ta("A", port, token)
        a.sees("Use your judgement.")
        saved = a.saves("3")[-1]
        a.sees("1 marked")
    unsaved = a.saves("2")[-1]
    a.sees("Not saved yet: 1 mark")
    a.press("b")
    a.saves("p", "1", ",", "5")
    a.sees("2 not saved")
    assert (exported()[saved], exported()[unsaved]) == (3, None)

    a.page.route("**/api/save", lambda route: route.fulfill(status=503, body="The disk is full."))
    with serving(course, launch.stored_token(course, renew=False), int(port)):
        a.page.reload()
        a.sees("The disk is full.")
        assert a.reads()[-1] not in (saved, unsaved)
        a.page.unroute("**/api/save")
        a.sees("All saved")
    assert (exported()[saved], exported()[unsaved]) == (3, 1.5)


def test_typed_points_are_saved_as_typed_or_not_at_all(course, ta):
    with edit_source(course) as work:
        work.set("why_half", "Because.")
        work["why_half"]["metadata"]["nbgrader"]["points"] = 12
    release.release(course, ["mini"])
    record(course, {str(n): f"Answer {n}" for n in range(5)})
    with serving(course, "secret") as port:
        a = ta("A", port)
        given = {a.saves(*"2.5"): 2.5, a.saves(*"11"): 11, a.saves(*"1f0"): 0}
        a.reads()
        a.press("1")
        a.page.get_by_role("button", name="Zero").click()
        given[a.saves()] = 0
        a.saves(*"p55", "Escape")
        a.sees("Type the points")
        given[a.saves("5")] = 5
        a.sees("Everything is marked")
        assert exported() == {text[-1]: score for text, score in given.items()}

        course.notebook("mini").write_text("{")
        a.page.reload()
        a.sees("is not a readable notebook")


def test_a_regrade_request(course, port, ta):
    wrong = {"cost": Verdict("wrong", "It has the wrong value.")}
    record(course, {"s1": {"cost": "mean < sum"}, "s2": "Why not?"}, {"s1": wrong})
    a = ta("A", port)
    a.reads()
    assert "s2" not in a.page.inner_text("body")
    a.press("n")
    a.sees("s2", "#who")
    a.press("/", "s", "1")
    a.page.locator("#found button").get_by_text("s1").click()
    a.page.locator("#found").get_by_text("The cost").click()
    a.sees("It has the wrong value.")
    assert a.saves("1") == "mean < sum"
    a.sees("Give a reason")
    a.page.keyboard.type("Only a factor.")
    a.press("Enter")
    a.sees("Why not?", "#answer")
    a.sees("All saved")
    assert exported() == {"s1": -1, "s2": None}
    assert cli.main(["feedback", "mini"]) == 0
    assert "Only a factor." in (course.feedback("s1", "mini") / "mini.html").read_text()


def test_nothing_is_served_without_the_token(course, port):
    record(course, {"1": "One."})

    def status(method, path, **headers):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            connection.request(method, path, "{}" if method == "POST" else None, headers)
            response = connection.getresponse()
            return response.status, response.getheader("Set-Cookie", "").partition(";")[0]

    pages = [("GET", path) for path in ("/?", "/main.js?", "/work?student=1&", "/api/kernels?")]
    for method, path in pages + [("POST", f"/api/{name}?") for name in actions.ACTIONS]:
        assert status(method, path) == status(method, f"{path}token=wrong") == (403, "")
    code, cookie = status("GET", "/?token=secret")
    assert (code, status("GET", "/work?student=1", Cookie=cookie)[0]) == (200, 200)
    # Another site can make a browser send the cookie, but not the token.
    assert status("POST", "/api/students", Cookie=cookie)[0] == 403
    assert status("GET", "/work?student=..", Cookie=cookie)[0] == 404
    assert status("GET", "/api/kernels?token=secret")[0] == 404


def test_the_report_sorts_filters_and_leads_to_the_work(course, page):
    failed = dict.fromkeys(["poisson_mean", "poisson_form"], Verdict("wrong"))
    rows = [f"{n},Student {n},s{n}@example.org,{'AB'[n % 2]}" for n in range(1, 5)]
    Path("roster.csv").write_text("\n".join(["id,name,email,section", *rows]))
    record(course, {"1": "", "2": "Because.", "3": ""}, {"2": failed, "3": failed})
    assert cli.main(["export", "mini", "--roster", "roster.csv", "-o", "grades.csv"]) == 0
    assert cli.main(["report", "mini"]) == 0
    page.goto(Path("reports/mini.html").resolve().as_uri())
    assert "None marked; 1 to mark; 2 blank" in page.inner_text("main")

    low = page.locator("details", has_text="Low score")
    assert low.locator("input").input_value() == "s2@example.org, s3@example.org"
    ids = page.locator("#everyone tbody tr:visible td:nth-child(2)")
    for expected in ("2314", "1234"):
        page.locator("#everyone").get_by_role("button", name="Score").click()
        assert "".join(ids.all_inner_texts()) == expected
    page.select_option("#section", "B")
    assert (ids.all_inner_texts(), low.locator("input").input_value()) == (
        ["1", "3"],
        "s3@example.org",
    )
    low.get_by_role("link", name="feedback").click()
    page.get_by_text("15 of 66").wait_for()
    page.go_back()
    low.get_by_role("link", name="Student 3").click()
    page.get_by_role("heading", name="3 Student 3").wait_for()
