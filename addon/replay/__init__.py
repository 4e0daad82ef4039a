"""Running a trace again, and comparing, editing and sampling traces."""
