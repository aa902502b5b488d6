"""The pairs inside the indexes' groups, and the rules' verdict on each."""
