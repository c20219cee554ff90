"""What the rewriters learn from: sentences with attribute labels."""
