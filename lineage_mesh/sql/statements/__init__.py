"""What each kind of statement does to tables and to the session."""
