"""The characters that a reader cannot see, and that the model therefore should not see either."""

# The soft hyphen, the zero-width space, non-joiner and joiner, the two direction marks, the word
# joiner, and the byte order mark.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
# A table for `str.translate`.
WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))
