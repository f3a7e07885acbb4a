"""One module for each section of the report. No chart here draws a single household."""
