"""What the server does around the pages: sign-in, cookies, and the work that it keeps for each browser."""
