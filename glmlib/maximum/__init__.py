"""How `fit` finds the maximum, or finds that there is none. The lecture needs none of this.

quick          Newton's method on X as it is; gives up at the first sign of trouble
careful        takes over from there, and raises the named errors
descent        chooses α and when to stop, for BGD and SGD
safeguards     when Newton's method reuses the Hessian, shortens a step, and stops
starts         where the solvers start
separation     the proof that a finite maximum exists
unbounded      whether a Dirichlet's likelihood grows for ever on a few rows
basis          a better basis for the columns, and their rank
conditioning   inverting the Hessian

Where the likelihood is not concave:

rivalry        cheap signs that a peak stands alone
peaks          otherwise, how long to search for a higher one
sampling       the rows that the search runs on
search         the starts of that search
swarm          its descents, many at once
"""
