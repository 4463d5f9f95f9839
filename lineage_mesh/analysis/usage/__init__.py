"""What is used most, what is not used, and what feeds itself."""
