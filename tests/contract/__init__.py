"""What every factory must do. A new algorithm is tested as soon as it has an entry point."""
