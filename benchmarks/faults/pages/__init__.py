"""One module for each page that names causes. Each has a `SUITE`."""
