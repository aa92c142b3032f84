"""How `fit` finds the maximum, or finds that there is none. The lecture needs none of this.

quick          Newton's method on X as it is; gives up at the first sign of trouble
careful        takes over from there, and raises the named errors
descent        chooses α and when to stop, for BGD and SGD
safeguards     when Newton's method reuses the Hessian, shortens a step, and stops
starts         where the solvers start
separation     the proof that a finite maximum exists
basis          a better basis for the columns, and their rank
conditioning   inverting the Hessian
"""
