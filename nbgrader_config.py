"""The course's settings, read by both nbgrader and glmcourse."""

c = get_config()  # noqa: F821

c.CourseDirectory.course_id = "glm"
