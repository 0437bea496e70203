# The head word is the base form of a term, so without base forms there are none.
extends: tie
omit: [sentence, chunk, tag, base]
