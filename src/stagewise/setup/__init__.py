"""What `stagewise init` does."""
