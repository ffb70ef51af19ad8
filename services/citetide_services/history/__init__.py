"""Keeps the facts in Redis, and publishes each paper's yearly counts, area and group."""
