"""Unpack a Canvas, Moodle or Blackboard download, or plain folders, into submitted/."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glmcourse import commands
from glmcourse.course.words import count, some


def configure(parser: ArgumentParser) -> None:
    commands.add_assignment(parser)
    parser.add_argument("source", metavar="ZIP_OR_DIR", type=Path, help="the download")
    parser.add_argument(
        "--roster",
        metavar="CSV",
        type=Path,
        help="ids and names, a Canvas gradebook export or a Moodle grading worksheet",
    )
    parser.add_argument(
        "--groups", metavar="CSV", type=Path, help="ids and groups, or a Canvas group set's export"
    )
    parser.add_argument(
        "--replace", action="store_true", help="after a wrong download: let this one overrule it"
    )


def run(arguments: Namespace) -> None:
    course = commands.here()
    name = course.assignment(arguments.assignment)
    from glmcourse.lms.collecting import collect

    files = arguments.source, arguments.roster, arguments.groups
    summary = collect(course, name, *files, replace=arguments.replace)
    older = [student for student, outcome in summary.outcomes.items() if outcome == "older"]
    lists = {
        "Refused": summary.refused,
        "Unmatched, and not collected": summary.unmatched,
        "Absent": [f"{person.id} {person.name}".strip() for person in summary.absent],
        "Drafts, never submitted, which will be graded as they are": summary.drafts,
        "Older than what was collected before, and not to be graded": older,
    }
    for title, lines in lists.items():
        if lines:
            print(f"{title} ({len(lines)}):", *lines, sep="\n  ")
    if older:
        print("If what was collected before was a mistake, collect this again with --replace.")
    if summary.kept_earlier:
        print(f"Earlier attempts are kept in .glmcourse/collected/{name}/attempts/.")
    if untimed := summary.untimed:
        whose = "" if len(untimed) == len(summary.outcomes) else f" for {some(untimed)}"
        print(f"The download has no times{whose}, so no late penalty can apply.")
    if summary.late:
        print(
            f"Canvas calls these late: {some(summary.late)}. Use its own late policy, or enter "
            "their times with `glmcourse deadline`."
        )
    for note in summary.notes:
        print(note)
    by_groups = f", {summary.groups} by groups," if summary.groups else ""
    print(
        f"{name}: {count(len(summary.outcomes), 'submission')}{by_groups} from {summary.system} "
        f"({summary.counts()}). Next: `glmcourse grade {arguments.assignment}`."
    )
