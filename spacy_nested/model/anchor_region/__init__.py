"""This package implements Anchor-Region Networks, to which its equation numbers refer.

Lin, Lu, Han and Sun (ACL 2019): "Sequence-to-Nuggets: Nested Entity Mention Detection via
Anchor-Region Networks".

The anchor detector finds each mention's head word, called its anchor, and its label. The region
recognizer then points from the anchor to the mention's first and last token. Start at `decoder.py`.
"""
