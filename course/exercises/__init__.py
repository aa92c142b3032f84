"""One module for each assignment: hidden inputs, expected values, known mistakes and hints."""
