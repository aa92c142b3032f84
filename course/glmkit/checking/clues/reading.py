"""Clues from reading the student's code, without running it."""

import ast
from collections.abc import Iterator

from glmkit.checking import source
from glmkit.checking.clues.evidence import Clue, Evidence

# How a derivation, or a record whose fields are read, shows that it is None.
_ABOUT_NONE = ("Yours is `None`", "AttributeError: 'NoneType'")
_IN_PLACE = {"sort", "fill", "resize", "append", "extend", "insert", "pop", "reverse", "shuffle"}
_RETURN_A_COPY = {"append", "insert", "delete", "reshape", "astype", "transpose", "subs", "clip"}


def _loaded(tree: ast.AST) -> set[str]:
    names = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    updated = (node.target for node in ast.walk(tree) if isinstance(node, ast.AugAssign))
    return {node.id for node in names if isinstance(node.ctx, ast.Load)} | {
        node.id for node in updated if isinstance(node, ast.Name)
    }


def parameters_differ(evidence: Evidence) -> Clue | None:
    """The `def` line lists the task's parameters in another order, or too few or too many."""
    if evidence.spec.probe != "function" or evidence.spec.options["call"]:
        return None
    asked = list(evidence.spec.cases[0])
    for found in evidence.definitions[:1]:
        signature = found.tree.args
        declared = [each.arg for each in signature.posonlyargs + signature.args]
        least = len(declared) - len(signature.defaults)
        fits = least <= len(asked) and (len(asked) <= len(declared) or signature.vararg)
        if not fits or (declared != asked and sorted(declared) == sorted(asked)):
            return Clue(
                f"The check calls `{found.tree.name}({', '.join(asked)})`, but your `def` line "
                f"has `({', '.join(declared)})`. Keep the line that the task gave."
            )
    return None


def no_return(evidence: Evidence) -> Clue | None:
    if not any(
        (each.value is None and not each.error) or each.detail.startswith(_ABOUT_NONE)
        for each in evidence.outcomes
    ):
        return None
    for found in evidence.definitions[:1]:
        returns = [node for node in ast.walk(found.tree) if isinstance(node, ast.Return)]
        if not any(node.value for node in returns):
            return Clue("Your function has no `return` with a value. Printing is not returning.")
        if not isinstance(found.tree.body[-1], ast.Return):
            return Clue("For this input, your function reaches its end without meeting a `return`.")
    return None


def return_in_loop(evidence: Evidence) -> Clue | None:
    for found in evidence.definitions:
        for loop in ast.walk(found.tree):
            if isinstance(loop, ast.For | ast.While) and isinstance(loop.body[-1], ast.Return):
                if any(isinstance(node, ast.Continue) for node in ast.walk(loop)):
                    continue
                return Clue(
                    f"The `return` in line {loop.body[-1].lineno} is inside the loop, so the "
                    "loop ends in its first round. Check the indentation."
                )
    return None


def outside_data(evidence: Evidence) -> Clue | None:
    """It reads one of the notebook's data sets, where the arguments hold the data."""
    function = evidence.names[evidence.spec.name]
    for name in source.globals_read(function.__code__) if source.is_own(function) else ():
        value = evidence.names.get(name)
        is_data = isinstance(shape := getattr(value, "shape", None), tuple) and shape != ()
        is_setting = isinstance(value, int | float) and bool(_unused_arguments(evidence))
        if is_data or is_setting or (type(value) is int and name in ("m", "n")):
            return Clue(
                f"`{name}` is not an argument of your function. It is a variable of the notebook, "
                "so it stays the same whatever input the check gives.",
                complete=False,
            )
    return None


def unused_argument(evidence: Evidence) -> Clue | None:
    if unused := _unused_arguments(evidence):
        names = " or ".join(f"`{name}`" for name in unused)
        return Clue(f"Your function never uses its argument {names}.")
    return None


def _unused_arguments(evidence: Evidence) -> list[str]:
    # A derivation may be given symbols that its answer does not need.
    if evidence.spec.probe != "function" or not evidence.definitions:
        return []
    tree = evidence.definitions[0].tree
    given = tree.args.args[: len(evidence.spec.cases[0])]
    return [each.arg for each in given if each.arg not in _loaded(tree)]


def unused_result(evidence: Evidence) -> Clue | None:
    """A value is computed and then dropped."""
    for found in evidence.definitions:
        loaded = _loaded(found.tree)
        for node in ast.walk(found.tree):
            match node:
                case ast.Assign(targets=[ast.Name(name)]) if name not in {"_", "m", "n", *loaded}:
                    return Clue(
                        f"`{name}` is computed in line {node.lineno}, but never used.", False
                    )
                case ast.Expr(value=ast.BinOp()):
                    return Clue(f"The value of {found.quote(node)} is not stored.", False)
                case ast.Expr(value=ast.Call(ast.Attribute(ast.Name(owner), name))) if (
                    name in _RETURN_A_COPY and (owner == "np" or name not in _IN_PLACE)
                ):
                    text = f"{found.quote(node)} returns a new value, which is not stored."
                    return Clue(text, complete=False)
    return None


def unused_loop_variable(evidence: Evidence) -> Clue | None:
    """A loop ignores the data that it goes through, or fills each entry with the same value."""
    for found in evidence.definitions:
        for node in ast.walk(found.tree):
            match node:
                case ast.For(ast.Name(item), ast.Name(data)) if item not in _loaded(found.tree):
                    text = f"The loop in line {node.lineno} goes through `{data}`"
                    return Clue(f"{text}, but never uses `{item}`.")
                case ast.For(ast.Name(item), _, [ast.Assign([ast.Subscript(owner)], value)]) if (
                    not _loaded(value) & {item, *_loaded(owner)}
                ):
                    return Clue(
                        f"{found.quote(value)} does not depend on `{item}`, so each round of the "
                        "loop computes the same value."
                    )
    return None


def rounds_unconnected(evidence: Evidence) -> Clue | None:
    """A loop only assigns names, and no round reads what the round before it assigned."""
    for found in evidence.definitions:
        for loop in (node for node in ast.walk(found.tree) if isinstance(node, ast.For)):
            assigned: list[str] = []
            read_first: set[str] = set()
            for statement in loop.body:
                match statement:
                    case ast.Assign([ast.Name(name)], value):
                        read_first |= _loaded(value).difference(assigned)
                        assigned.append(name)
                    case _:
                        break
            if len(assigned) == len(loop.body) and read_first.isdisjoint(assigned):
                return Clue(
                    f"Each round of the loop in line {loop.lineno} replaces `{assigned[-1]}`, and "
                    "uses nothing from the round before. So only the last round counts.",
                    complete=False,
                )
    return None


def stale_value(evidence: Evidence) -> Clue | None:
    """Two variables are tied before a loop. The loop updates one, and goes on reading the other."""
    for found in evidence.definitions[:1]:
        sources: dict[str, set[str]] = {}
        for statement in found.tree.body:
            match statement:
                case ast.Assign([ast.Name(name)], value):
                    sources[name] = _numbers_read(value)
                case ast.For() | ast.While():
                    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
                    updated = {node.id for node in names if isinstance(node.ctx, ast.Store)}
                    for name in sorted(sources.keys() & _loaded(statement) - updated):
                        tied = {k for k in sources if sources[k] == {name}} | sources[name]
                        if moved := tied & updated:
                            return Clue(
                                f"`{name}` is computed once, before the loop. The loop changes "
                                f"`{min(moved)}`, but goes on using the first `{name}`.",
                                complete=False,
                            )
    return None


def _numbers_read(node: ast.AST) -> set[str]:
    """The variables whose values an expression reads, and not only their sizes."""
    match node:
        case ast.Name(name):
            return {name}
        case ast.Attribute(attr="shape" | "size") | ast.Lambda():
            return set()
        case ast.Call(function, arguments) if arguments:
            sized = ast.unparse(function).endswith(("len", "_like"))
            parts: list[ast.AST] = [] if sized else [*arguments]
        case _:
            parts = list(ast.iter_child_nodes(node))
    return set().union(*map(_numbers_read, parts))


def changed_argument(evidence: Evidence) -> Clue | None:
    changed = [name for outcome in evidence.in_floats[1] for name in outcome.changed]
    if not changed:
        return None
    place, position = "Your function", list(evidence.spec.cases[0]).index(changed[0])
    for found in evidence.definitions[:1]:
        own_name = {each.arg for each in found.tree.args.args[position : position + 1]}
        if len(writes := list(_writes(found.tree, own_name))) == 1:
            place = found.quote(writes[0])
    return Clue(
        f"{place} writes into the caller's `{changed[0]}`. `-=`, `+=` and `a[i] = …` change an "
        "array itself, and `b = a` makes no copy.",
        complete=not evidence.wrong,
    )


def _writes(tree: ast.FunctionDef, aliases: set[str]) -> Iterator[ast.stmt]:
    def base(node: ast.AST) -> str:
        return base(node.value) if isinstance(node, ast.Subscript) else getattr(node, "id", "")

    statements = (node for node in ast.walk(tree) if isinstance(node, ast.stmt))
    for node in sorted(statements, key=lambda node: node.lineno):
        match node:
            case ast.Assign([ast.Name(alias)], ast.Name(name)) if name in aliases:
                aliases = aliases | {alias}
            case ast.AugAssign(target) | ast.Assign([ast.Subscript() as target]):
                if base(target) in aliases:
                    yield node


def shared_array(evidence: Evidence) -> Clue | None:
    """An array gets a second name, by `b = a` or `a = b = …`, and is then written into."""
    for found in evidence.definitions[:1]:
        nodes = list(ast.walk(found.tree))
        stores = (n for n in nodes if isinstance(n, ast.Subscript) and isinstance(n.ctx, ast.Store))
        written = {ast.unparse(node.value) for node in stores}
        parameters = [each.arg for each in found.tree.args.args]
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(alias)], ast.Name(name)) if alias in written:
                    if name in parameters:
                        text = f"{found.quote(node)} makes no copy."
                        return Clue(f"{text} Writing into `{alias}` changes `{name}` too.")
                case ast.Assign([ast.Name(alias), ast.Name(name)]) if written & {alias, name}:
                    text = f"{found.quote(node)} gives one array two names."
                    return Clue(f"{text} Writing into one changes the other too.")
    return None


def fails_on_integers(evidence: Evidence) -> Clue | None:
    pairs = zip(evidence.outcomes, evidence.in_floats[1], evidence.examples, strict=True)
    if not any(
        whole.error == "integer-array"
        or (real is not whole and each.right and not evidence.agrees(whole, each.expected))
        for whole, real, each in pairs
    ):
        return None
    return Clue(
        "It goes wrong when an argument holds integers. An array of integers, or a copy of one, "
        "cannot hold fractions.",
        complete=not evidence.wrong,
    )
