"""Publishes one model's forecasts."""
