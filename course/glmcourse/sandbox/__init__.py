"""The student's side of grading: a warm server, the processes it forks, and their confinement.

This package is loaded in the student's process, so it imports nothing else from `glmcourse`.
"""
