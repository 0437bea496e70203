# Siefkes' system: "Incremental Information Extraction Using Tree-based Context Representations".
# Each feature is paired with the four before it, so their order is part of the model. It runs
# from the outermost context in to the token. A feature that senses nothing is left out.
tagger: tie

groups:
  # A part of speech, with the features of its text.
  part: [kind, prefix1, prefix2, prefix3, prefix4, suffix1, suffix2, suffix3, suffix4, length, root_length,
         dictionary, census, street, title, spacing, type, tag, base, lower, text]
  # Any node: its name and attributes, its head word, and those of its outermost chunks.
  context:
    - kind
    - name
    - pair(start > node_attribute)
    - key
    - column
    - spacing
    - head_class
    - base(start > (node_head | node_leftmost > node_head | node_rightmost > node_head))
  found: [slot, open, shape(start > filler_last), lower(start > filler_last)]
  # These two are not in the paper. Spacing stands in for the line breaks that txt2html marks up.
  spacing: [gap(start > node_first)]
  head_class: [tag(start > node_head), type(start > node_head)]

# The last four fillers. These walks start from the latest.
filler:
  - found(start > (3 > filler_previous | 2 > filler_previous | filler_previous))
  - found

token:
  # Four ancestors, each with one sibling fewer on either side than the one below it.
  - context(start > token_term > 4 > node_parent)
  - position(start > token_term > 4 > node_parent)
  - context(start > token_term > 3 > node_parent > (node_previous | node_next))
  - context(start > token_term > 3 > node_parent)
  - position(start > token_term > 3 > node_parent)
  - context(start > token_term > 2 > node_parent > (2 >> node_previous | 2 >> node_next))
  - context(start > token_term > 2 > node_parent)
  - position(start > token_term > 2 > node_parent)
  - context(start > token_term > node_parent > (3 >> node_previous | 3 >> node_next))
  - context(start > token_term > node_parent)
  - position(start > token_term > node_parent)
  # The token's part of speech, with four siblings on either side.
  - part(start > token_term > (4 >> node_previous | 4 >> node_next))
  - part(start > token_term)
  - position(start > token_term)
  # The token itself.
  - shape
  - lower
  - text
