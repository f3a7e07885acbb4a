"""The analyses put to work: one household on a card, a list of whom to contact, and scores for a customer base."""
