"""One dwelling in one climate: its energy need, its cost, and who should live in it."""
