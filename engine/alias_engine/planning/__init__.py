"""From rules to indexes: groups of records that hold every pair that the rules could match."""
