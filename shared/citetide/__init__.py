"""Forecasts how often papers will be cited."""
