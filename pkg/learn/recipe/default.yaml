# Thresh's own recipe. Token features decide where a filler may begin and end; span features then
# judge each candidate whole. docs/recipes.md lists the edges and attributes.
tagger: cascade

token:
  - bias
  # These depend on one spelling each, so their sums are cached.
  - lower(start >> (2 >> token_next | 2 >> token_previous))
  - lexicon(start >> (2 >> token_next | 2 >> token_previous))
  - class64(start >> (2 >> token_next | 2 >> token_previous))
  - sized(start >> (token_next | token_previous))
  - class256(start >> (token_next | token_previous))
  - class1024(start)
  - text(start)
  - prefix3(start)
  - suffix3(start)
  - suffix2(start)
  # Each of these costs a look-up for every token.
  - look(start > token_previous) * look(start) * look(start > token_next)
  - key(start > token_line) * opens(start) * closes(start)
  - lower(start > token_previous) * look(start)
  - shape(start) * lower(start > token_next) * gap(start > token_next)

span:
  # What the token classifiers thought.
  - begin_score(start)
  - end_score(start)
  - rank(start)
  # The span itself.
  - phrase(start)
  - length(start)
  - brackets(start)
  - breaks(start)
  - runs(shape(start > span_token))
  - sequence(lexicon(start > span_token))
  - sequence(class64(start > span_token))
  - lower(start > span_token)
  - class256(start > span_token)
  - lexicon(start > span_inner > token_previous) * lexicon(start > span_inner) * gap(start > span_inner)
  - lower(start > (span_first | span_last))
  - sized(start > (span_first | span_last))
  - class64(start > (span_first | span_last))
  - class1024(start > (span_first | span_last))
  - prefix3(start > span_first)
  - suffix3(start > span_last)
  # Its borders.
  - gap(start > span_first) * gap(start > span_last > token_next)
  - gap(start > span_first) * gap(start > span_last > token_next) * runs(shape(start > span_token))
  - lower(start > span_first > token_previous) * gap(start > span_first)
  - lower(start > span_last > token_next) * gap(start > span_last > token_next)
  - lexicon(start > span_first > token_previous) * gap(start > span_first)
  - lexicon(start > span_last > token_next) * gap(start > span_last > token_next)
  - class256(start > (span_first > token_previous | span_last > token_next))
  - lower(start > span_first > token_previous) * lexicon(start > span_first)
  - lexicon(start > span_last) * lower(start > span_last > token_next)
  - lower(start > span_first > token_previous) * lower(start > span_last > token_next)
  # Its surroundings.
  - lower(start > (span_first > 2 > token_previous | span_last > 2 > token_next))
  - lower(start > span_first > 2 > token_previous) * lower(start > span_first > token_previous)
  - lower(start > span_last > token_next) * lower(start > span_last > 2 > token_next)
  - look(start > span_first > 2 > token_previous) * look(start > span_first > token_previous)
  - look(start > span_last > token_next) * look(start > span_last > 2 > token_next)
  - lower(start > (span_before | span_after))
  # Its line.
  - key(start > span_first > token_line)
  - key(start > span_first > token_line) * opens(start > span_first) * closes(start > span_last)
  - layout(start > span_first > token_line) * gap(start > span_first) * gap(start > span_last > token_next)
  - number(start > span_first > token_line)
  - lower(start > span_first > token_line > line_first) * gap(start > span_first) * gap(start > span_last > token_next)
  - lower(start > span_first > token_line > line_previous > line_first) * gap(start > span_first)
  # Its row, column or header.
  - key(start > span_first > token_field) * border(start > span_first) * border(start > span_last)
  - column(start > span_first > token_field) * border(start > span_first) * border(start > span_last)
  - key(start > span_first > token_field) * column(start > span_first > token_field)
  # Its other mentions.
  - echoes(start)
  - lower(start > span_mention > (span_first > token_previous | span_last > token_next))
  - key(start > span_mention > span_first > token_line) * opens(start > span_mention > span_first) * closes(start > span_mention > span_last)
  - class64(start > span_mention > span_first > token_previous) * gap(start > span_mention > span_first > token_previous)
  - class64(start > span_mention > span_last > token_next) * gap(start > span_mention > span_last > token_next)
