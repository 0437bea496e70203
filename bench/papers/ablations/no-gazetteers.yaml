extends: tie
omit: [dictionary, census, street, title]
