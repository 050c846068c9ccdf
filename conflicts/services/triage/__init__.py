"""What triage rules do after the write: settling what has waited, and answering to reviewers."""
