"""The torch layers that both algorithms share."""
