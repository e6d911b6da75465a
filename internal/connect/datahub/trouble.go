package datahub

import (
	"context"

	"github.com/flyo-import/flyo-import/internal/store"
)

// Connector is the name under which a feed's status finds the troubles with its hub.
const Connector = origin

// The parts of an exchange, which work or fail each by itself.
const (
	sending   = "send"
	receiving = "receive"
)

// noteTrouble keeps in the store why a part does not work, or with nil that it does. Any process can then tell the status.
func (a *Adapter) noteTrouble(ctx context.Context, part string, failure error) {
	trouble := store.Trouble{Connector: Connector, Part: part}
	if failure != nil {
		trouble.Cause = "DataHUB: " + a.exchange.client.Redact(failure.Error())
	}
	if err := a.store.NoteTrouble(ctx, a.outbox.feed, trouble); err != nil && ctx.Err() == nil {
		a.exchange.log.Warn("cannot note the state of the exchange", "error", err)
	}
}

// noteReceiving tells all of the exchange's feeds.
func (x *Exchange) noteReceiving(ctx context.Context, failure error) {
	for _, a := range x.adapters {
		a.noteTrouble(ctx, receiving, failure)
	}
}
