"""Generalized linear models: the course's reference library.

Notation: z = θᵀx is the linear predictor and η the natural parameter; they are equal under the
canonical link. Costs and log-likelihoods are sums over the rows, not means.

Fitting (X has no column of ones; the intercept comes first in θ)
    result = fit(X, y, family="gaussian", link=None, weights=None, offset=None, intercept=True,
                 l2=0.0, solver="newton", frequencies=None)   # or "bgd", or "sgd" (epochs=, seed=)
    result = fit_formula("y ~ C(group) + x * z", data, family="gaussian", ...)
    result.theta, .se, .covariance, .deviance, .null_deviance, .loglik, .aic, .dispersion, .shape,
    .df_residual, .fitted, .names, .classes, .statistic, .p_values, .table(), .summary()
    result.predict(X, offset=None), .predict_interval(X), .predict_class(X)
    Errors: DomainError, CollinearityError, SeparationError, ConvergenceError, BoundaryError.

Checking and testing
    result.residuals("deviance" | "pearson" | "response" | "quantile", standardised=False),
    .pearson_dispersion, .leverage, .cooks_distance, .plot(), .robust(groups=None),
    .confidence_interval(level, "wald" | "profile")
    anova(smaller, larger, ...);  likelihood_ratio_test(smaller, larger)

The lecture's formulas (X includes the column of ones)
    hypothesis(theta, X, family="gaussian", link=None, offset=None)    h = E[y]
    cost(theta, X, y, family="gaussian", link=None, weights=None, offset=None)
        J = deviance/2 = constant − ℓ: ½Σ(h − y)² for the Gaussian; exactly −ℓ for the Bernoulli,
        multinomial and Dirichlet; ∞ where θ gives an impossible mean.
    gradient(...)                          ∇J = Xᵀ(h − y) under the canonical link
    hessian(..., expected=False)           ∇²J; for a matrix θ, in the order of θ.ravel()
    log_likelihood(..., dispersion=1.0)    ℓ, with log b(y); dispersion is σ², or Gamma's 1/shape
    score(..., dispersion=1.0)             ∇ℓ = −∇J/dispersion. Likewise ∇²ℓ = −∇²J/dispersion.
    sigmoid(z), softmax(eta)

The lecture's solvers (X includes the ones; descending J is ascending ℓ). Each returns a `Path`,
with .theta (the last), and .thetas and .costs (the start, then one entry for each update).
    batch_gradient_descent(X, y, theta, alpha, steps, family="gaussian", link=None)
    stochastic_gradient_descent(X, y, theta, alpha, order, family="gaussian", link=None,
                                batch_size=1, decay=0.0, record_every=1)
        Update t = 0, 1, … sums the gradient over the next `batch_size` rows of `order`, and steps
        by alpha / (1 + decay·t).
    newton(X, y, theta, steps, family="gaussian", link=None, halving=False, expected=False)
    All three also take weights= and offset=.

Families, by name or as records such as `families.poisson`: p(y; η) = b(y) exp(ηᵀT(y) − a(η))
    gaussian                η = μ; the dispersion is σ²
    bernoulli, binomial     η = logit μ; binomial y is a proportion, with the trials as weights
    poisson                 η = log μ
    gamma, exponential      η = −1/μ; the dispersion is 1/shape
    inverse_gaussian        η = −1/(2μ²); the variance is the dispersion times μ³
    negative_binomial       the variance is μ + μ²/k. `fit` estimates k; .with_shape(k) fixes it.
    quasipoisson, quasibinomial   their parents' mean and variance, with a dispersion and no density
    multinomial             y in 0, …, K − 1; ηₖ = log(φₖ/φ₀), so θ is (n, K − 1); h is (m, K)
    dirichlet               η = α, T = log y; θ is (n, K), with α = exp(z)
    gaussian_two_parameter  η = (μ/σ², −1/(2σ²)), T = (y, y²); a distribution only
    Each has T(y), a(eta), b(y), log_b(y), mean(eta) = ∇a, variance(eta) = ∇²a, natural(mean),
    log_density(y, eta, dispersion=1.0) and sample(eta, rng, dispersion=1.0), on numpy arrays.
    `Family`'s docstring defines a new one, the geometric.

Links, by name or as records such as `links.logit`, with link(mu), mean(z) and slope(z) = dμ/dz
    identity, logit, probit, cloglog, log, inverse, inverse_squared; softmax;
    and "canonical" for η = θᵀx.
    The default is R's: for gamma and exponential that is inverse, z = +1/μ, whose θ is minus
    that of "canonical". The Dirichlet's is log, and a user-defined family's is "canonical".

`import glmlib.derivations` gives the same mathematics in sympy, step by step.

To read the source, start with `links`, `families`, `model`, `likelihood` and `solvers`.
`fit` runs their code: follow it through `engine.maximum` to `solvers.newton`.
"""

from glmlib import families, links
from glmlib.errors import (
    BoundaryError,
    CollinearityError,
    ConvergenceError,
    DomainError,
    GLMError,
    SeparationError,
)
from glmlib.families import Family, get_family, softmax
from glmlib.fitting import fit
from glmlib.formulas import fit_formula
from glmlib.inference.comparison import anova, likelihood_ratio_test
from glmlib.inference.result import Fit
from glmlib.lecture import (
    Path,
    batch_gradient_descent,
    cost,
    gradient,
    hessian,
    hypothesis,
    log_likelihood,
    newton,
    score,
    stochastic_gradient_descent,
)
from glmlib.links import Link, sigmoid

__all__ = [
    "BoundaryError",
    "CollinearityError",
    "ConvergenceError",
    "DomainError",
    "Family",
    "Fit",
    "GLMError",
    "Link",
    "Path",
    "SeparationError",
    "anova",
    "batch_gradient_descent",
    "cost",
    "families",
    "fit",
    "fit_formula",
    "get_family",
    "gradient",
    "hessian",
    "hypothesis",
    "likelihood_ratio_test",
    "links",
    "log_likelihood",
    "newton",
    "score",
    "sigmoid",
    "softmax",
    "stochastic_gradient_descent",
]
