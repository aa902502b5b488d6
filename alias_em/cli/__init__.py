"""The command line. It only translates to the Python API."""
