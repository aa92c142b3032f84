"""What holds for every exponential family, and for every GLM built on one."""

import sympy as sp

from glmlib.derivations.steps import (
    LINEAR_PREDICTOR,
    Derivation,
    Step,
    h,
    i,
    j,
    k,
    n,
    over_examples,
    r,
    theta,
    x,
    y,
    z,
)

eta, T, b, p, mu = (sp.IndexedBase(name) for name in ("eta", "T", "b", "p", "mu"))
A, Z, ELL = sp.symbols(r"a Z \ell")

# Here i runs over the values that y can take.
_UNNORMALISED = b[i] * sp.exp(sp.Sum(eta[r] * T[i, r], (r, 0, n)))
_NORMALISER = {A: sp.log(Z), p[i]: _UNNORMALISED / Z, Z: over_examples(_UNNORMALISED)}
_INTEGRALS = (
    r"The index $i$ runs over the values of $y$; for a density, read each sum as an integral."
)


def mean_identity() -> Derivation:
    return Derivation(
        "The gradient of a is the mean of T",
        sp.Derivative(A, eta[j]),
        [
            Step(
                f"{_INTEGRALS} Differentiate the log.",
                sp.diff(_NORMALISER[A], Z) * sp.Derivative(Z, eta[j]),
            ),
            Step(
                r"Each exponential brings down the factor that multiplies $\eta_j$.",
                over_examples(T[i, j] * _UNNORMALISED) / Z,
            ),
            Step(
                r"Dividing by $Z$ turns each weight into a probability.",
                over_examples(T[i, j] * p[i]),
            ),
        ],
        where=_NORMALISER,
        conclusion=r"That is $\mathrm{E}[T_j(y)]$, so $\nabla a(\eta) = \mathrm{E}[T(y)]$.",
    )


def covariance_identity() -> Derivation:
    first = mean_identity().result
    # The mean has its own index of summation, since it stands inside sums over i.
    means = {mu[j]: first.xreplace({i: sp.Symbol("l", integer=True)})}
    return Derivation(
        "The Hessian of a is the covariance of T",
        sp.Derivative(A, eta[j], eta[k]),
        [
            Step(
                rf"{_INTEGRALS} Differentiate $\partial a / \partial \eta_j = \mu_j$ once more.",
                over_examples(T[i, j] * sp.Derivative(p[i], eta[k])),
            ),
            Step(
                r"$\log p_i$ is $\log b_i + \eta^\top T_i - a$, whose derivative is "
                r"$T_{ik} - \mu_k$.",
                over_examples(T[i, j] * p[i] * (T[i, k] - mu[k])),
            ),
            Step(
                r"$T_{ik} - \mu_k$ has mean 0, so taking $\mu_j$ from the other factor "
                r"changes nothing.",
                over_examples((T[i, j] - mu[j]) * p[i] * (T[i, k] - mu[k])),
            ),
        ],
        where=means | _NORMALISER,
        conclusion=(
            r"That is $\mathrm{Cov}[T_j, T_k]$. A covariance matrix is positive "
            r"semidefinite, so $a$ is convex."
        ),
    )


# For a GLM, a is any function, and so is f, which takes z to η.
a, f = sp.Function("a"), sp.Function("f")
_LOG_P = sp.log(b[i]) + eta[i] * y[i] - a(eta[i])
_V, _SLOPE, _BEND = sp.IndexedBase("V"), sp.IndexedBase("s"), sp.IndexedBase("c")


def _glm(canonical: bool, *wanted: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """The model's definitions, and those of the wanted derivatives."""
    u = sp.Symbol("u")
    derivatives = {
        h[i]: sp.Subs(a(u).diff(u), u, eta[i]),
        _V[i]: sp.Subs(a(u).diff(u, 2), u, eta[i]),
        _SLOPE[i]: sp.Subs(f(u).diff(u), u, z[i]),
        _BEND[i]: sp.Subs(f(u).diff(u, 2), u, z[i]),
    }
    link = {eta[i]: LINEAR_PREDICTOR} if canonical else {eta[i]: f(z[i]), z[i]: LINEAR_PREDICTOR}
    return {ELL: over_examples(_LOG_P)} | {name: derivatives[name] for name in wanted} | link


def glm_gradient(canonical: bool = True) -> Derivation:
    outer = sp.diff(_LOG_P, eta[i])
    residual = outer.subs(a(eta[i]).diff(eta[i]), h[i])
    if canonical:
        last = Step(
            r"Under the canonical link, $\eta_i = \theta^\top x_i$.",
            over_examples(residual * x[i, j]),
        )
        conclusion = r"So $\nabla \ell = X^\top (y - h)$, whatever the family."
    else:
        last = Step(
            r"$\eta_i$ depends on $\theta_j$ through $z_i$, which adds one factor.",
            over_examples(residual * _SLOPE[i] * x[i, j]),
        )
        conclusion = (
            r"Since $h = a'(\eta)$, that factor is $s = (dh/dz) / a''(\eta)$. It is 1 under the "
            r"canonical link."
        )
    return Derivation(
        "The gradient of a GLM's log-likelihood, under "
        f"{'the canonical' if canonical else 'any'} link",
        sp.Derivative(ELL, theta[j]),
        [
            Step(
                r"Apply the chain rule through $\eta_i$. The derivative of $a$ is the mean $h_i$.",
                over_examples(residual * sp.Derivative(eta[i], theta[j])),
            ),
            last,
        ],
        where=_glm(canonical, h[i], *[_SLOPE[i]] * (not canonical)),
        conclusion=conclusion,
    )


def glm_hessian(canonical: bool = True) -> Derivation:
    term = glm_gradient(canonical).result.function
    # How each factor of the gradient changes with z.
    rates = {h[i]: _V[i]} if canonical else {h[i]: _V[i] * _SLOPE[i], _SLOPE[i]: _BEND[i]}
    curvature = sum(sp.diff(term / x[i, j], factor) * rate for factor, rate in rates.items())
    if canonical:
        why = r"Only $h_i$ depends on $\theta$, and its derivative is the variance $V_i$."
        conclusion = (
            r"So $\nabla^2 \ell = -X^\top \mathrm{diag}(V) X$. Variances are positive, so "
            r"$\ell$ is concave."
        )
    else:
        why = r"Both $h_i$ and $s_i$ depend on $\theta$, so the product rule gives two terms."
        conclusion = (
            r"The term in $y_i - h_i$ can have either sign, so $\ell$ need not be concave. Its "
            r"mean is 0, and leaving it out gives Fisher scoring."
        )
    return Derivation(
        "The Hessian of a GLM's log-likelihood, under "
        f"{'the canonical' if canonical else 'any'} link",
        sp.Derivative(ELL, theta[j], theta[k]),
        [
            Step("Start from the gradient.", over_examples(sp.Derivative(term, theta[k]))),
            Step(why, over_examples(curvature * x[i, j] * x[i, k])),
        ],
        where=_glm(canonical, h[i], _V[i], *[_SLOPE[i], _BEND[i]] * (not canonical)),
        conclusion=conclusion,
    )
