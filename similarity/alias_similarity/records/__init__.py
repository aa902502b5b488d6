"""A list's distinct records, with their values, tokens and frequencies, and what is inferred from them."""
