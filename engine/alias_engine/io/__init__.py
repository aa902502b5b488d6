"""Lists in and out of files and data frames, with every value kept as it was written."""
