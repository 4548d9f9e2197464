"""The formats of annotation tools and of spaCy. Each file has a reader, a writer or both."""
