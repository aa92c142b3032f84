"""Grading, in the order that a submission passes through it:

reading → rebuild → program → judge (in sessions) → annotate; `job` joins them for one
submission, and `batch` runs a class.
"""
