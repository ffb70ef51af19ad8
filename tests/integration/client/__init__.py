"""A package, so that its secured servers stop when its tests end."""
