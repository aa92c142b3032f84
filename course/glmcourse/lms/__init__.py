"""In from a learning management system, and back out to it."""
