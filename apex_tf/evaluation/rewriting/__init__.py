"""How well a rewriter does: its judges, its measures, and the experiments of Logeswaran et al."""
