"""The strings-to-strings graph, its export, and the clients that run it."""
