# Only the features that the paper lists.
extends: tie
groups: {spacing: [], head_class: []}
