"""Anchor-Region Networks (Lin, Lu, Han and Sun, ACL 2019)."""
