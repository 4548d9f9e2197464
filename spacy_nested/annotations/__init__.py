"""Reading and writing Docs: gold, sentences, segments, spans and scores."""
