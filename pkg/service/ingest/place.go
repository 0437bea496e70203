package ingest

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"google.golang.org/protobuf/proto"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
)

const placeFormat = 1

// bookmark is a source's place with the revision under which the server holds it.
type bookmark struct {
	*threshv1.Place
	sink     Sink
	source   string
	revision uint64
}

func (s Sink) bookmark(ctx context.Context, source string) (*bookmark, error) {
	b := &bookmark{sink: s, source: source}
	return b, s.call(ctx, func(ctx context.Context) error {
		reply, err := s.API.GetPlace(ctx, &threshv1.GetPlaceRequest{Model: s.Model.Name, Source: source})
		if err == nil {
			b.revision = reply.GetRevision()
			b.Place, err = decodePlace(reply.GetPlace())
		}
		return err
	})
}

func decodePlace(data []byte) (*threshv1.Place, error) {
	place := &threshv1.Place{}
	if err := proto.Unmarshal(data, place); err != nil || place.GetFormat() > placeFormat {
		return nil, fatalError{fmt.Errorf("the source's place is not in format %d: a newer Thresh may have written it", placeFormat)}
	}
	place.Format = placeFormat
	return place, nil
}

// save fails as a conflict if another process reads the same source, or the model was made
// anew. The source then starts again from the stored place.
func (b *bookmark) save(ctx context.Context) error {
	data, err := proto.Marshal(b.Place)
	if err != nil {
		return err
	}
	return b.sink.call(ctx, func(ctx context.Context) error {
		reply, err := b.sink.API.SetPlace(ctx, &threshv1.SetPlaceRequest{Model: b.sink.Model.Name, Source: b.source, Place: data, IfRevision: b.revision})
		if err == nil {
			b.revision = reply.GetRevision()
		}
		return err
	})
}

// digest is the first 64 bits of a SHA-256 of the parts.
func digest(parts ...string) uint64 {
	var framed []byte
	for _, part := range parts {
		framed = append(binary.AppendUvarint(framed, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(framed)
	return binary.BigEndian.Uint64(sum[:])
}
