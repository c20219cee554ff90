"""The models that the Apex paper compares itself with."""
