# The system of Iria and Ciravegna's Runestone paper: Finn and Kushmerick's two levels of boundary
# classifiers, with the uneven margins of Li, Bontcheva and Cunningham.
tagger: boundary

groups:
  # A token's spelling, orthography, gazetteer classes, spacing and part of speech.
  described: [lower, sized, lexicon, name, gap, tag(start > token_term)]
  phrase_type: [name(start > token_term > node_parent)]

token:
  - bias
  # The paper's window, and the chunks at its centre.
  - described(start >> (5 >> token_next | 5 >> token_previous))
  - phrase_type(start >> (token_next | token_previous))
  # Pairs of neighbours.
  - look(start > token_previous) * look(start) * look(start > token_next)
  - lower(start > token_previous) * look(start)
  - shape(start) * lower(start > token_next) * gap(start > token_next)
  - lower(start > 2 > token_previous) * lower(start > token_previous)
  - lower(start > token_next) * lower(start > 2 > token_next)
  - lexicon(start > token_previous) * lexicon(start) * gap(start)
  - lexicon(start) * lexicon(start > token_next) * gap(start > token_next)
  # What the graph adds: word classes, the line, and other occurrences of the word.
  - class256(start >> (token_next | token_previous))
  - class64(start >> (2 >> token_next | 2 >> token_previous))
  - key(start > token_line)
  - key(start > token_line) * opens(start) * closes(start)
  - lower(start > token_line > line_first) * gap(start)
  - lower(start > (token_earliest | token_namesake) > (token_previous | token_next))
  - key(start > (token_earliest | token_namesake) > token_line) * shape(start)
