"""What a column holds, told from its values: its kind, its order of dates and its placeholders."""
