"""Rules as the user holds them: their text, edits to it, their drawing, and whether a list still fits them."""
