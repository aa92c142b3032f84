import csv

from support import submit

from glmcourse import cli


def test_a_mark_given_in_formgrader_reaches_the_export_and_the_feedback(
    course, sample, run_grade, start_lab, page
):
    answer = "It cancels the 2. <img src=x onerror='window.ran = true'>"
    submit(course, "s01", sample({"why_half": answer}))
    run_grade()
    assert cli.main(["deadline", "mini", "--due", "2027-02-01"]) == 0
    assert cli.main(["deadline", "mini", "--student", "s02", "--extend", "2027-02-03"]) == 0

    page.goto(start_lab(course.root).url("formgrader/gradebook"))
    page.get_by_role("link", name="mini", exact=True).click()
    page.wait_for_url("**/gradebook/mini*")
    page.locator("#main-table").get_by_role("link", name="mini", exact=True).click()
    page.get_by_role("link", name="Submission #1").click()
    page.get_by_text("It cancels the 2.").wait_for()
    page.wait_for_function("window.formgrader?.grades?.loaded && formgrader.comments?.loaded")
    for box, text in (("input#why_half", "2.5"), ("#why_half-comment", "Which 2?")):
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.fill(box, text)
            page.locator(box).blur()
    assert page.evaluate("window.ran") is None

    assert cli.main(["export", "-o", "grades.csv"]) == 0
    with (course.root / "grades.csv").open() as file:
        rows = [(row["status"], row["score"]) for row in csv.DictReader(file)]
    assert rows == [("graded", "65.5"), ("missing", "")]
    assert cli.main(["feedback", "mini"]) == 0
    assert "Which 2?" in (course.feedback("s01", "mini") / "mini.html").read_text()
