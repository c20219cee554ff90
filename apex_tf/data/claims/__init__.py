"""What a text claims, and training texts that claim nothing beyond their requests."""
