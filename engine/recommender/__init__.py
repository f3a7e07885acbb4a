"""Fuzzy rules from conditions to consumption, for a building's log and for a survey's households."""
