"""What follows every decision: conflicts' statuses, new checks, webhook events and notices."""
