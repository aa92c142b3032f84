"""The staff command: release, audit, collect, grade, feedback, report and export."""
