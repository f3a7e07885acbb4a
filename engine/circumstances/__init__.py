"""What a survey says of each household's needs, income and prices, for advice that does no harm."""
