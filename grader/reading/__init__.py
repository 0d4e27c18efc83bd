"""From bytes to typed answers and tables."""
