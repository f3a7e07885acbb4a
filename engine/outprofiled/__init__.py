"""Households that do not fit their profile or their answers (Henriques and others 2024, section 5)."""
