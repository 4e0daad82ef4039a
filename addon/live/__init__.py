"""The answers that are on show, which no file keeps."""
