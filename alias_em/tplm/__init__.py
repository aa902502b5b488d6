"""A fine-tuned language model for the pairs that the rules are unsure of."""
