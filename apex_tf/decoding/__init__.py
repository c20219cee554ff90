"""The decode loop with its sampler and rules. It knows no model by name."""
