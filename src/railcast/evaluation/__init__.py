"""Forward splits and scores."""
