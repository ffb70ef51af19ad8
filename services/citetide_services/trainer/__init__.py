"""Closes years, fits models, and decides what is served."""
