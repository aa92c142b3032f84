"""Bring this version's course content into a course folder, where nothing would be lost."""

import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from glmcourse.authoring import content
from glmcourse.authoring.content import EXERCISES, SOURCE, ContentRecord
from glmcourse.course import files
from glmcourse.course.files import Tree
from glmcourse.course.folder import CONFIG, Course, choose
from glmcourse.gradebook.database import open_gradebook
from glmcourse.gradebook.results import auto_scores
from glmcourse.grading.prepare import RELATIVE_IMPORT, digest


@dataclass
class Plan:
    replaced: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    kept: dict[str, str] = field(default_factory=dict)
    """Why each part that differs from this version's stays as it is."""
    write: Tree = field(default_factory=dict)
    delete: set[str] = field(default_factory=set)
    backup: Path | None = None


def update(course: Course, prefixes: list[str], dry_run: bool) -> Plan:
    """Of the assignments with these prefixes; with none, of all and of the settings."""
    with ExitStack() as locks:
        for name in ["release", *course.assignments()]:
            locks.enter_context(course.lock(name))
        present, record = content.read(course), ContentRecord.of(course)
        plan = _plan(course, present, record, prefixes)
        if dry_run or not (plan.write or plan.delete):
            return plan
        if old := {name: present[name] for name in present.keys() & {*plan.write, *plan.delete}}:
            plan.backup = course.private / "backups" / f"content-{files.time_tag()}"
            files.write_tree(plan.backup, old)
        record.add(plan.write)  # first, so that a second run can finish an interrupted one
        for name, data in plan.write.items():
            files.write(content.place(course, name), data)
        for path in (content.place(course, name) for name in plan.delete):
            path.unlink()
            with suppress(OSError):
                path.parent.rmdir()
    return plan


def _plan(course: Course, present: Tree, record: ContentRecord, prefixes: list[str]) -> Plan:
    shipped, plan = content.shipped(), Plan()
    offered, own = content.assignments(shipped), course.assignments()
    chosen = [choose(prefix, offered) for prefix in prefixes] or offered
    reasons = {
        name: _reason_to_keep(course, name, _part(present, name), record, shipped)
        if name in own
        else "it was removed here; name it to add it" * (record.has(name) and not prefixes)
        for name in chosen
    }
    staying = [name for name in own if reasons.get(name, "not chosen")]
    needed = {path: data for name in staying for path, data in _part(present, name).items()}
    shipped = _beside(shipped, needed, offered)
    for name, reason in reasons.items():
        old, new = _part(present, name), _part(shipped, name)
        if content.digests(old) == content.digests(new):
            continue
        if not reason and _modules(needed).get(name):
            reason = "an assignment that stays imports its declarations"
        if reason:
            plan.kept[name] = reason
            continue
        (plan.replaced if name in own else plan.added).append(name)
        plan.write |= {path: data for path, data in new.items() if present.get(path) != data}
        plan.delete |= old.keys() - shipped.keys() - needed.keys()
    if not prefixes and present.get(CONFIG, shipped[CONFIG]) != shipped[CONFIG]:
        if record.knows(CONFIG, present[CONFIG]):
            plan.replaced.append(CONFIG)
            plan.write[CONFIG] = shipped[CONFIG]
        elif not record.knows(CONFIG, shipped[CONFIG]):
            plan.kept[CONFIG] = f"it was edited; the new one is {content.folder() / CONFIG}"
    return plan


def _reason_to_keep(
    course: Course, name: str, part: Tree, record: ContentRecord, shipped: Tree
) -> str:
    with open_gradebook(course) as gradebook:
        if course.submitters(name) or auto_scores(gradebook, name):
            return "it has submissions"
    current = content.digests(shipped).items()
    for path, value in content.digests(part).items():
        if not ((path, value) in current or record.knows(path, part[path])):
            return f"{course.shown(content.place(course, path))} was edited or added"
    return ""


def _part(tree: Tree, assignment: str) -> Tree:
    """Its source folder, its declarations, and the shared modules that those import."""
    part = {path: data for path, data in tree.items() if path.startswith(f"{SOURCE}{assignment}/")}
    modules, waiting = _modules(tree), [assignment]
    while waiting:
        for path, data in modules.pop(waiting.pop(), {}).items():
            part[path] = data
            imports = b" ".join(RELATIVE_IMPORT.findall(data)).decode(errors="replace")
            waiting += re.findall(r"\w+", imports)
    return part


def _modules(tree: Tree) -> dict[str, Tree]:
    """The files of each module or package in course/exercises/."""
    found: dict[str, Tree] = {}
    for path, data in tree.items():
        if path.startswith(EXERCISES):
            name = path.removeprefix(EXERCISES).partition("/")[0].removesuffix(".py")
            found.setdefault(name, {})[path] = data
    return found


def _beside(shipped: Tree, needed: Tree, assignments: list[str]) -> Tree:
    """Give a new name to each shared module whose old version is still needed."""
    old = _modules(needed)
    for name, module in _modules(shipped).items():
        differs = content.digests(old.get(name, module)) != content.digests(module)
        if differs and name not in assignments:
            word, new = rf"\b{re.escape(name)}\b", f"{name}_{digest(module)[:6]}"
            renamed = {
                re.sub(word, new, path): re.sub(word.encode(), new.encode(), data)
                for path, data in shipped.items()
                if path.startswith(EXERCISES)
            }
            rest = {path: data for path, data in shipped.items() if not path.startswith(EXERCISES)}
            return _beside(rest | renamed, needed, assignments)
    return shipped
