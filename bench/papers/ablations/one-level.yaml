extends: boundary
learner: {lookahead: 0}
