"""Speed and safety: how `fit` finds the maximum, or finds that there is none.

The lecture needs none of this. The engine runs its loops and formulas, and guards them.

maximum            the way in: the fast path, or else the fallback
fast_path          Newton's method on X as it is; gives up at the first sign of difficulty
fallback           takes over from there, and raises the named errors
newton             guards the lecture's loop: when to reuse the Hessian, shorten a step, and stop
descent            the same for BGD and SGD: chooses α, and when to stop
objective          the lecture's `Cost`, in blocks of rows and with the penalty
design, blocks     X, read in blocks on several threads
products           XᵀX and the like, for one block
starts             where the solvers start
separation         the proof that a finite maximum exists
unimodality        cheap signs that a peak is the only one
multistart/        otherwise, the search for the highest
basis              a better basis for the columns, and their rank
conditioning       inverting the Hessian
compiled           SGD through numba
negative_binomial  its shape
inverse_gaussian   its own sign that a peak is the highest
dirichlet          whether its likelihood grows for ever on a few rows
"""
