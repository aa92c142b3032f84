"""The one exception that the command line shows as a sentence."""


class CourseError(Exception):
    """Something that the user can put right; the message says what, and the next step."""
