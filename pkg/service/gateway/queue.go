package gateway

import (
	"context"
	"slices"

	threshv1 "github.com/thresh-ie/thresh/api/thresh/v1"
	"github.com/thresh-ie/thresh/pkg/learn/model"
	"github.com/thresh-ie/thresh/pkg/service/access"
	"github.com/thresh-ie/thresh/pkg/wire"
)

// The review queue weighs the newest documents, up to this many and this much text.
const (
	queueDocuments = 2000
	queueTextBytes = 32 << 20
)

// ReviewQueue lists uncorrected results, those that the live version doubts most first.
func (g *Gateway) ReviewQueue(ctx context.Context, request *threshv1.ReviewQueueRequest) (*threshv1.ReviewQueueResponse, error) {
	if err := allow(ctx, request.GetModel(), access.Extract); err != nil {
		return nil, err
	}
	limit, err := listLimit(request.GetLimit(), 20)
	if err != nil {
		return nil, err
	}
	weights, err := g.replica(ctx, request.GetModel(), 0)
	if err != nil {
		return nil, err
	}
	queue, textBytes := &threshv1.ReviewQueueResponse{}, 0
	for stored, err := range g.pipeline.Results.Recent(ctx, request.GetModel(), queueDocuments) {
		if err != nil {
			return nil, err
		}
		result, err := rescore(weights, stored)
		if err != nil {
			return nil, err
		}
		if !result.GetCorrected() {
			queue.Waiting++
			queue.Results = insertByDoubt(queue.Results, result, limit)
		}
		if textBytes += len(stored.GetText()); textBytes > queueTextBytes {
			break
		}
	}
	return queue, nil
}

// rescore returns a stored result as the live version sees it.
func rescore(weights *model.Replica, stored *threshv1.Result) (*threshv1.Result, error) {
	if stored.GetModelVersion() >= weights.Version() {
		return stored, nil
	}
	doc, err := wire.ToDocument(stored)
	if err != nil {
		return nil, err
	}
	result, err := weights.Extract(doc)
	if err != nil {
		return nil, err
	}
	result.Id, result.Meta, result.Revision = stored.GetId(), stored.GetMeta(), stored.GetRevision()
	return result, nil
}

// insertByDoubt keeps the most doubtful results; among equals, the earlier.
func insertByDoubt(results []*threshv1.Result, result *threshv1.Result, limit int) []*threshv1.Result {
	place := len(results)
	for place > 0 && results[place-1].GetDoubt() < result.GetDoubt() {
		place--
	}
	results = slices.Insert(results, place, result)
	return results[:min(len(results), limit)]
}
