"""Rules as data, their text form, the planner, the executor and clustering."""
