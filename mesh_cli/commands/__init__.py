"""One function for each command. Heavy modules are imported on use, so that help and completion are quick."""
