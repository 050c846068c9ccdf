"""Looking for conflicts among the memories that are already stored."""
