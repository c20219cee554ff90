"""A text for each product of a file, in constant memory and resumably."""
