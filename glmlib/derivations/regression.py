"""Linear and logistic regression, from the model to the update rule."""

import sympy as sp

from glmlib.derivations.steps import (
    LINEAR_PREDICTOR,
    Derivation,
    Step,
    h,
    i,
    j,
    m,
    over_examples,
    theta,
    x,
    y,
    z,
)

J, ELL = sp.symbols(r"J \ell")
_SQUARES = over_examples((h[i] - y[i]) ** 2 / 2)


def _sigmoid(argument: sp.Expr) -> sp.Expr:
    return 1 / (1 + sp.exp(-argument))


def least_squares_gradient() -> Derivation:
    outer = sp.diff(_SQUARES.function, h[i])
    return Derivation(
        "The gradient of the least-squares cost",
        sp.Derivative(J, theta[j]),
        [
            Step(
                "Differentiate the sum term by term.",
                over_examples(sp.Derivative(_SQUARES.function, theta[j])),
            ),
            Step(
                "By the chain rule the 2 comes down, and cancels the half.",
                over_examples(outer * sp.Derivative(h[i], theta[j])),
            ),
            Step(r"Only one term of $h_i$ holds $\theta_j$.", over_examples(outer * x[i, j])),
        ],
        where={J: _SQUARES, h[i]: LINEAR_PREDICTOR},
        conclusion=r"For all $j$ at once, $\nabla J = X^\top (X\theta - y)$.",
    )


def gaussian_likelihood() -> Derivation:
    sigma = sp.Symbol("sigma", positive=True)
    density = sp.exp(-((h[i] - y[i]) ** 2) / (2 * sigma**2)) / (sp.sqrt(2 * sp.pi) * sigma)
    constant, exponent = sp.expand_log(sp.log(density), force=True).as_independent(
        h[i], as_Add=True
    )
    constant = -sp.logcombine(-2 * constant) / 2
    return Derivation(
        "From the Gaussian likelihood to least squares",
        ELL,
        [
            Step("The log of a product is a sum of logs.", over_examples(sp.log(density))),
            Step("The log undoes the exponential.", over_examples(constant + exponent)),
            Step(
                "One term is the same for every example, and the other adds up to the cost.",
                m * constant + sp.cancel(exponent / _SQUARES.function) * J,
            ),
        ],
        where={ELL: sp.log(sp.Product(density, (i, 1, m))), J: _SQUARES, h[i]: LINEAR_PREDICTOR},
        conclusion=(
            r"Only $J$ depends on $\theta$. So whatever $\sigma$ is, the $\theta$ "
            r"that maximises $\ell$ is the one that minimises $J$."
        ),
    )


def sigmoid_derivative() -> Derivation:
    argument, s = sp.symbols("z sigma")
    derivative = sp.diff(_sigmoid(argument), argument)
    in_terms_of_s = sp.factor(derivative.subs(sp.exp(-argument), 1 / s - 1))
    return Derivation(
        "The derivative of the sigmoid",
        sp.Derivative(s, argument),
        [
            Step(r"Apply the chain rule to $(1 + e^{-z})^{-1}$.", derivative),
            Step(r"Put $e^{-z} = 1/\sigma - 1$.", s * sp.expand(in_terms_of_s / s)),
        ],
        where={s: _sigmoid(argument)},
        conclusion=r"The slope is largest, $1/4$, at $z = 0$, and fades in both tails.",
    )


def logistic_gradient() -> Derivation:
    log_p = y[i] * sp.log(h[i]) + (1 - y[i]) * sp.log(1 - h[i])
    outer = sp.diff(log_p, h[i])
    slope = sigmoid_derivative().result.subs(sp.Symbol("sigma"), h[i])
    return Derivation(
        "The gradient of the logistic log-likelihood",
        sp.Derivative(ELL, theta[j]),
        [
            Step(
                "Differentiate each term by the chain rule.",
                over_examples(outer * sp.Derivative(h[i], theta[j])),
            ),
            Step(
                r"The sigmoid's derivative is $h(1 - h)$, and "
                r"$\partial z_i / \partial \theta_j = x_{ij}$.",
                over_examples(outer * slope * x[i, j]),
            ),
            Step("The denominators cancel.", over_examples(sp.cancel(outer * slope) * x[i, j])),
        ],
        where={ELL: over_examples(log_p), h[i]: _sigmoid(z[i]), z[i]: LINEAR_PREDICTOR},
        conclusion=(
            r"So $\nabla \ell = X^\top (y - h)$: the rule of least squares, with "
            r"another $h$."
        ),
    )
