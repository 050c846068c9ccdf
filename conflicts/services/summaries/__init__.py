"""The daily summary, its schedule and the day's conflict report."""
