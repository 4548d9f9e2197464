"""Every command reads through this package: paths, archives, text, JSON, tables and DocBins."""
