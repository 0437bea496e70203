# Siefkes' system: "Incremental Information Extraction Using Tree-based Context Representations".
# Each feature is paired with the four before it, so their order is part of the model. It runs
# from the outermost context in to the token. Features that sense nothing are left out.
tagger: tie

groups:
  # A part of speech, with the features of its text.
  word: [kind, prefix1, prefix2, prefix3, prefix4, suffix1, suffix2, suffix3, suffix4, length, root_length,
         dictionary, census, street, title, type, tag, base, lower, text]
  # Any other node: its name and attributes, its head word, and those of its outermost chunks.
  phrase:
    - kind
    - name
    - pair(start > node_attribute)
    - key
    - column
    - base(start > (node_head | node_leftmost > node_head | node_rightmost > node_head))

# The last four fillers.
filler:
  - slot(start > 3 > filler_previous)
  - slot(start > 2 > filler_previous)
  - slot(start > filler_previous)
  - slot
  - open

token:
  # Four ancestors, each with one sibling fewer on either side than the one below it.
  - phrase(start > token_term > 4 > node_parent)
  - position(start > token_term > 4 > node_parent)
  - phrase(start > token_term > 3 > node_parent > (node_previous | node_next))
  - phrase(start > token_term > 3 > node_parent)
  - position(start > token_term > 3 > node_parent)
  - phrase(start > token_term > 2 > node_parent > (2 >> node_previous | 2 >> node_next))
  - phrase(start > token_term > 2 > node_parent)
  - position(start > token_term > 2 > node_parent)
  - phrase(start > token_term > node_parent > (3 >> node_previous | 3 >> node_next))
  - phrase(start > token_term > node_parent)
  - position(start > token_term > node_parent)
  # The token's part of speech, with four siblings on either side.
  - word(start > token_term > (4 >> node_previous | 4 >> node_next))
  - word(start > token_term)
  - position(start > token_term)
  # The token itself.
  - shape
  - lower
  - text
