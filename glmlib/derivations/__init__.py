"""The course's derivations in sympy. Each is checked line by line, and renders as maths in Jupyter.

    least_squares_gradient()         ∂J/∂θⱼ = Σ(h − y)xⱼ
    gaussian_likelihood()            ℓ = constant − J/σ²
    sigmoid_derivative()             σ′ = σ(1 − σ)
    logistic_gradient()              ∂ℓ/∂θⱼ = Σ(y − h)xⱼ
    exponential_form(family)         η, T, a and b, read off the density
    mean_identity()                  ∇a = E[T], for any family
    covariance_identity()            ∇²a = Cov[T], for any family
    mean(family), variance(family)   those two, worked out for one family
    glm_gradient(canonical=True)     ∂ℓ/∂θⱼ, for any family and link
    glm_hessian(canonical=True)      ∂²ℓ/∂θⱼ∂θₖ

Each returns a `Derivation`, with `.steps` and `.result`. `symbolic_family(name)` gives the sympy
expressions for η, T, a and b.
"""

from glmlib.derivations.families import (
    SymbolicFamily,
    exponential_form,
    mean,
    symbolic_family,
    variance,
)
from glmlib.derivations.general import covariance_identity, glm_gradient, glm_hessian, mean_identity
from glmlib.derivations.regression import (
    gaussian_likelihood,
    least_squares_gradient,
    logistic_gradient,
    sigmoid_derivative,
)
from glmlib.derivations.steps import Derivation, Step

__all__ = [
    "Derivation",
    "Step",
    "SymbolicFamily",
    "covariance_identity",
    "exponential_form",
    "gaussian_likelihood",
    "glm_gradient",
    "glm_hessian",
    "least_squares_gradient",
    "logistic_gradient",
    "mean",
    "mean_identity",
    "sigmoid_derivative",
    "symbolic_family",
    "variance",
]
