"""Other deduplication tools, set up to do their best on the generated lists."""
