"""Meter readings and bills, in their usual layouts, as use over days."""
