"""Find one's way in a function's syntax tree, and run it with some nodes replaced."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from glmkit.checking.clues.edits import OF_A_FAMILY, Edit, Scope
from glmkit.checking.clues.evidence import Evidence
from glmkit.checking.source import Definition
from glmkit.checking.values import Code

# Compiling is charged at a flat rate, which would be too low for a longer function.
_MOST_NODES = 1000


class Tree:
    """One of the student's definitions, as it stands now."""

    def __init__(self, evidence: Evidence, definition: Definition) -> None:
        self.definition, self._evidence = definition, evidence
        self.parents: dict[ast.AST, ast.AST] = dict.fromkeys(definition.tree.body, definition.tree)
        for node in (node for statement in definition.tree.body for node in ast.walk(statement)):
            self.parents |= {child: node for child in ast.iter_child_nodes(node) if child._fields}
        self.nodes = list(self.parents) if len(self.parents) <= _MOST_NODES else []
        """The statements and expressions of the body, outermost first."""
        self.scope = _scope(evidence, definition.tree)

    def compiled(self, edits: list[Edit], **names: Any) -> Any:
        """The scratch function with these edits, or None, which fails every example."""
        with ExitStack() as stack, suppress(SyntaxError, ValueError, TypeError):
            for edit in edits:
                stack.enter_context(self.applied(edit))
            return self._evidence.edited(self.definition, **names)
        return None

    @contextmanager
    def applied(self, edit: Edit) -> Iterator[None]:
        parent = self.parents[edit.old]

        def put(old: ast.AST, new: ast.AST) -> None:
            for field, value in ast.iter_fields(parent):
                if value is old:
                    setattr(parent, field, new)
                elif isinstance(value, list):
                    value[:] = [new if item is old else item for item in value]

        if not hasattr(edit.new, "lineno"):
            ast.copy_location(edit.new, edit.old)
        put(edit.old, ast.fix_missing_locations(edit.new))
        try:
            yield
        finally:
            put(edit.new, edit.old)

    def copies(self) -> list[tuple[ast.AST, ...]]:
        """The copies of each expression that stands twice, in one statement or in the function."""
        groups: dict[tuple[ast.AST, ...], None] = {}
        for statement in [
            *(n for n in self.nodes if isinstance(n, ast.stmt)),
            self.definition.tree,
        ]:
            copies = defaultdict(list)
            for node in (n for n in ast.walk(statement) if isinstance(n, ast.expr)):
                if (
                    self.nodes
                    and node in self.parents
                    and not isinstance(getattr(node, "ctx", None), ast.Store)
                ):
                    parent = self.parents[node]
                    role = isinstance(node, ast.Constant) and type(getattr(parent, "op", parent))
                    # A sum that is written out has one term for each index.
                    copies[re.sub(r"\[\d+\]", "[]", ast.unparse(node)), role].append(node)
            groups |= dict.fromkeys(tuple(nodes) for nodes in copies.values() if len(nodes) > 1)
        return list(groups)

    def in_a_loop(self, node: ast.AST) -> bool:
        parent = self.parents.get(node)
        return isinstance(node, ast.For | ast.While) or bool(parent and self.in_a_loop(parent))

    def in_words(self, nodes: list[ast.AST]) -> str:
        """Where these nodes are, with enough around a small one to find it."""
        definition, contexts = self.definition, [self._context(node) for node in nodes]
        outermost = [
            a for a in contexts if not any(a is not b and a in ast.walk(b) for b in contexts)
        ]
        words = " and ".join(list(dict.fromkeys(map(definition.quote, outermost)))[:3])
        same = len(set(map(ast.unparse, nodes))) == 1
        if same and isinstance(nodes[0], ast.Name | ast.Constant) and contexts[0] is not nodes[0]:
            words = f"{definition.text(nodes[0])} in {words}"
        helper = definition.tree.name != self._evidence.definitions[0].tree.name
        return f"{words} in `{definition.tree.name}`" if helper else words

    def _context(self, node: ast.AST) -> ast.AST:
        if isinstance(node, ast.If | ast.While | ast.For):
            return node.iter if isinstance(node, ast.For) else node.test
        small = ast.Name | ast.Constant | ast.Attribute | ast.Slice | ast.Starred
        while (
            isinstance(node, small)
            or ast.unparse(node).startswith((":", "(:"))
            or not hasattr(node, "lineno")
            or len(ast.unparse(node)) < 4
        ):
            parent = self.parents.get(node)
            if parent is None or isinstance(parent, ast.For | ast.While | ast.If | ast.Dict):
                break
            node = parent
        return node


def _scope(evidence: Evidence, tree: ast.FunctionDef) -> Scope:
    nodes = list(ast.walk(tree))
    variables = [node.arg for node in nodes if isinstance(node, ast.arg)]
    variables += [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
    assert evidence.scratch
    functions = {
        name: function.__code__.co_argcount
        for name, function in evidence.scratch.functions.items()
        if name not in (tree.name, evidence.spec.name)
    }
    for name, value in evidence.spec.cases[0].items():
        if name in variables and isinstance(value, Code):
            fields = getattr(value.build(), "_fields", ())
            functions |= {f"{name}.{field}": 1 for field in fields if field in OF_A_FAMILY}
    library = "np" if evidence.spec.probe == "function" else "sp"
    return Scope(
        [name for name in dict.fromkeys(variables) if name != "_"], functions, library, tree
    )
