"""nbgrader's gradebook, the system of record, with two tables for what it has no field for."""
