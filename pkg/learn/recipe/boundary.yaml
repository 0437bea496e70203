# The system of Iria and Ciravegna's Runestone paper: Finn and Kushmerick's two levels of boundary
# classifiers, with the uneven margins of Li, Bontcheva and Cunningham.
tagger: boundary

groups:
  # A token's spelling, orthography, gazetteer classes and part of speech.
  described: [lower, sized, lexicon, name, gap, tag(start > token_term)]

token:
  - bias
  - described(start >> (5 >> token_next | 5 >> token_previous))
  - name(start >> (token_next | token_previous) > token_term > node_parent)
