"""Grading, in the order that a submission passes through it:

reading → rebuild → program → judge (in sessions) → annotate; `job` joins them, `batch` runs a class.
"""
