"""How good forecasts are. Nothing is imported here, so that `metrics` costs only numpy."""
