"""LaTeX as a lecturer would write it: y − h rather than −h + y, ∂ for partials, and a′(η)."""

import sympy as sp
from sympy.printing.latex import LatexPrinter


class _Printer(LatexPrinter):
    def _as_ordered_terms(self, expr: sp.Expr, order: str | None = None) -> list[sp.Expr]:
        terms = super()._as_ordered_terms(expr, order)
        return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), term != 1))

    def _print_Derivative(self, expr: sp.Derivative) -> str:
        order = len(expr.variables)
        top = r"\partial" + (f"^{order}" if order > 1 else "")
        bottom = r" \, ".join(
            rf"\partial {self._print(variable)}" + (f"^{count}" if count > 1 else "")
            for variable, count in expr.variable_count
        )
        inside = self._print(expr.expr)
        if isinstance(expr.expr, sp.Symbol | sp.Indexed):
            return rf"\frac{{{top} {inside}}}{{{bottom}}}"
        return rf"\frac{{{top}}}{{{bottom}}} \left[{inside}\right]"

    def _print_Subs(self, expr: sp.Subs) -> str:
        """Here a Subs is always a function's derivative at a point."""
        primes = "'" * expr.expr.derivative_count
        return f"{expr.expr.expr.name}{primes}({self._print(expr.point[0])})"

    def _print_Indexed(self, expr: sp.Indexed) -> str:
        return f"{self._print(expr.base.label)}_{{{''.join(map(self._print, expr.indices))}}}"

    def _print_polygamma(self, expr: sp.polygamma) -> str:
        order, argument = expr.args
        return r"\psi" + "'" * int(order) + f"({self._print(argument)})"


def latex(expression: sp.Expr) -> str:
    # sympy insists on √2/(2√π) for 1/√(2π), so show that constant as a symbol.
    root = sp.Symbol(r"\sqrt{2 \pi}", positive=True)
    return _Printer().doprint(expression.xreplace({1 / sp.sqrt(sp.pi): sp.sqrt(2) / root}))


def equality(left: str, expression: sp.Expr) -> str:
    """Displayed maths for left = expression. A long sum runs over several lines."""
    terms = _Printer()._as_ordered_terms(expression) if expression.is_Add else []
    if len(terms) <= 6:
        return f"$${left} = {latex(expression)}$$"
    lines = [latex(sp.Add(*terms[start : start + 4])) for start in range(0, len(terms), 4)]
    rest = [r"& \quad " + "+ " * (not line.startswith("-")) + line for line in lines[1:]]
    return _lines("aligned", [f"{left} &= {lines[0]}", *rest])


def equations(values: dict[str, sp.Expr]) -> str:
    """Displayed maths for several definitions, as many to a line as fit."""
    lines = [""]
    for name, value in values.items():
        equation = f"{name} = {latex(value)}"
        if lines[-1] and len(lines[-1] + equation) > 130:
            lines.append("")
        lines[-1] += r", \qquad " * bool(lines[-1]) + equation
    return _lines("gathered", lines)


def _lines(environment: str, lines: list[str]) -> str:
    body = r" \\ ".join(lines)
    return rf"$$\begin{{{environment}}} {body} \end{{{environment}}}$$"
