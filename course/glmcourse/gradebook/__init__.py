"""nbgrader's gradebook, the system of record, with one table added for what it has no field for."""
