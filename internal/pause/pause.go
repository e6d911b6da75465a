// Package pause waits for as long as a context allows.
package pause

import (
	"context"
	"time"
)

// For returns the context's error if that ends before the time is over.
func For(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
