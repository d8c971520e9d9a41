"""One reader for each kind of file. Each is imported only when a file needs it."""
