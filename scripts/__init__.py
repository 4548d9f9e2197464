"""What the workflows of project.yml need beyond `spacy nested`, and tools for maintainers."""
