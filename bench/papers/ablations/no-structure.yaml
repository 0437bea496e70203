extends: tie
omit: [markup, gap]
