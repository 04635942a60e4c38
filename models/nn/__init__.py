"""Networks and their training, which know nothing of weeks or series."""
