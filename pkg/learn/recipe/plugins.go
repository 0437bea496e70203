package recipe

import "github.com/thresh-ie/thresh/pkg/text/graph"

// plugIns returns the annotators that this build adds for every recipe. List yours here to serve
// it: it runs only for recipes that sense what it makes.
func plugIns() []graph.Annotator { return nil }

// Versioned is a plug-in that says when its output has changed. The version is part of the
// fingerprint of each recipe that needs it, so a new one has their models learned again.
type Versioned interface{ Version() string }
