"""Indicators of fuel poverty, and a model of reported hardship, for a survey's households."""
