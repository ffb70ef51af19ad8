"""Gives areas to the papers that arrive or change between two fits."""
