"""Forecasts of each household's use from its readings and its answers."""
