"""The models, and what the training loop asks of one."""
