"""Apex with a pretrained language model as its decoder."""
