"""From a draft to a committed write, and the checks that run in the background."""
