extends: tie
learner: {window: 1}
