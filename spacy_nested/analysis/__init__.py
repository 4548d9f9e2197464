"""What `evaluate`, `inspect` and `review` find out about a pipeline or a corpus."""
