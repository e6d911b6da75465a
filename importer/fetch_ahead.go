package importer

import (
	"bytes"
	"context"
	"net/http"

	"github.com/flyo-import/flyo-import/internal/httpx"
	"github.com/flyo-import/flyo-import/internal/paging"
)

// This file fetches pages on a guess, under [Endpoint.Parallel]. A guess is used only if the pager
// then asks for exactly that request, and only if it has succeeded. So no guess shows in a report.

// After so many guesses that were wrong or failed, the read goes on one page at a time.
const maxSetbacks = 3

// A flight is a request that is made before its turn.
type flight struct {
	request paging.Request
	cancel  context.CancelFunc
	done    chan struct{}
	got     response // may be read once done is closed
}

func (f *fetcher) launch(ctx context.Context, request paging.Request, buffer []byte, isGuess bool) *flight {
	ctx, cancel := context.WithCancel(ctx)
	started := &flight{request: request, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(started.done)
		defer cancel()
		started.got = f.fetch(ctx, request, buffer, isGuess)
	}()
	return started
}

func (f *flight) abandon() {
	f.cancel()
	<-f.done
	f.got.decoded.close()
}

func isSameRequest(a, b paging.Request) bool {
	return a.URL.String() == b.URL.String() && bytes.Equal(a.Body, b.Body)
}

// guess takes the requests that are expected next, and starts those that are not under way.
func (f *fetcher) guess(ctx context.Context, expected []paging.Request) {
	for i, request := range expected {
		if i < len(f.guesses) && !isSameRequest(f.guesses[i].request, request) {
			f.dropGuesses()
			return
		}
		if i == len(f.guesses) && f.setbacks < maxSetbacks && !f.isThrottled.Load() {
			f.guesses = append(f.guesses, f.launch(ctx, request, nil, true))
		}
	}
}

// takeGuess returns the response if it was guessed right and has succeeded.
func (f *fetcher) takeGuess(request paging.Request) (got response, ok bool) {
	if len(f.guesses) == 0 {
		return got, false
	}
	first := f.guesses[0]
	if !isSameRequest(first.request, request) {
		f.dropGuesses()
		return got, false
	}
	f.guesses[0] = nil
	f.guesses = f.guesses[1:]
	<-first.done
	if first.got.err == nil {
		return first.got, true
	}
	// The server may have been too busy, so the next try has it alone.
	f.setbacks++
	for _, later := range f.guesses {
		<-later.done
	}
	return got, false
}

func (f *fetcher) dropGuesses() {
	for _, guess := range f.guesses {
		guess.abandon()
	}
	f.guesses = nil
	f.setbacks++
}

func (f *fetcher) noteThrottling(err error) {
	if httpx.StatusOf(err) == http.StatusTooManyRequests {
		f.isThrottled.Store(true)
	}
}
