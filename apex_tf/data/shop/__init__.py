"""A shop's export as products, and each product as a request."""
