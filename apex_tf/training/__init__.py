"""The training loop, KL-weight rules, schedules and checkpoints."""
