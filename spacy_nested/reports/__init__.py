"""Shows mentions and figures to people, in the terminal and as HTML pages."""
