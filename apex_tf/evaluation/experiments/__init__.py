"""What `apex-tf reproduce` runs: the papers' experiments, from training to tables and figures."""
