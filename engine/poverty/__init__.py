"""Fuel poverty: one home by simulation, the study of its regressors, and a survey's households."""
