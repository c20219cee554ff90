"""Files as rows of named cells, streamed in and written back."""
