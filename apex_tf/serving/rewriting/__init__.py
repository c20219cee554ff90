"""The graph that rewrites: texts to sentences, candidates, a choice among them, and back to texts."""
