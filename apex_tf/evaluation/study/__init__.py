"""Studies with people: blind grading, and an online test of click-through."""
