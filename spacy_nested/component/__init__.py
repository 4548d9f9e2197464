"""The one Thinc bridge and the one trainable component that every algorithm uses."""
