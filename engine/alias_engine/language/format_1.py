"""What must be known of rules files in format 1, beyond their syntax. Files exist, so nothing here may change."""

import re

# The comment that learning gave each leaf. Format 1 has no `learned_on`, so nothing else tells that rules were learned.
LEARNED_LEAF_COMMENT = re.compile(r"# (no answer falls here|\d+ of \d+ answers agree); about [\d,]+ pairs?")
