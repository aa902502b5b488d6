"""The project folder: rules and their versions, answers, settings and the latest audit."""
