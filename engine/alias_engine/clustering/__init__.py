"""From matched pairs and answers to clusters in one list, or partners across two."""
