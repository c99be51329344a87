"""Lab and submission in, outcomes and explanations out. Neither stores nor prints."""
