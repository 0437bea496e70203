package tagger

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// largeText is the size of a document after which a workspace is too large to keep for long.
const largeText = 1 << 20

// pool lends a tagger's workspaces to all of its models, so that their memory grows with the
// work under way and not with the number of models. An owner gets the one that it had before if
// that is free, since its cached sums may still hold. A sync.Pool would lose them to every collection.
type pool[W any] struct {
	create func() *W
	stamps atomic.Uint64
	large  sync.Pool // of *W

	mu   sync.Mutex
	idle []lent[W] // least recently used first
}

type lent[W any] struct {
	workspace *W
	owner     uint64
}

// stamp returns a number that it never returned before, and is not zero.
func (p *pool[W]) stamp() uint64 { return p.stamps.Add(1) }

var keptWorkspaces = 2*runtime.GOMAXPROCS(0) + 2

// take lends a workspace for a text of the given size.
func (p *pool[W]) take(owner uint64, textBytes int) *W {
	if textBytes > largeText {
		if workspace, ok := p.large.Get().(*W); ok {
			return workspace
		}
		return p.create()
	}
	p.mu.Lock()
	at := len(p.idle) - 1
	for at >= 0 && p.idle[at].owner != owner {
		at--
	}
	if at < 0 && len(p.idle) < keptWorkspaces {
		p.mu.Unlock()
		return p.create()
	}
	at = max(at, 0)
	workspace := p.idle[at].workspace
	p.idle = slices.Delete(p.idle, at, at+1)
	p.mu.Unlock()
	return workspace
}

// give takes back a workspace that worked on a text of the given size. One that panicked is
// never given back.
func (p *pool[W]) give(workspace *W, owner uint64, textBytes int) {
	if textBytes > largeText {
		p.large.Put(workspace)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, lent[W]{workspace, owner}); len(p.idle) > keptWorkspaces {
		p.idle = slices.Delete(p.idle, 0, 1)
	}
}
