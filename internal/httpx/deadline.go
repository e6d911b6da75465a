package httpx

import (
	"context"
	"io"
	"net/url"
	"time"
)

// A deadline ends one hop when it takes too long, or when a streamed body falls silent.
type deadline struct {
	ctx     context.Context // for the hop
	caller  context.Context
	cancel  context.CancelCauseFunc
	target  *url.URL
	whole   *time.Timer
	silence *time.Timer // nil unless the body is streamed
	longest time.Duration
}

func startDeadline(caller context.Context, config Config, streamed bool, target *url.URL) *deadline {
	d := &deadline{caller: caller, target: target, longest: config.Timeout}
	d.ctx, d.cancel = context.WithCancelCause(caller)
	expire := func(after time.Duration, cause Cause) *time.Timer {
		return time.AfterFunc(after, func() { d.cancel(&Error{Cause: cause, Subject: after.String()}) })
	}
	if streamed && config.StreamTimeout > 0 {
		d.whole = expire(config.StreamTimeout, Timeout)
		d.silence = expire(config.Timeout, Silence)
	} else {
		d.whole = expire(config.Timeout, Timeout)
	}
	return d
}

func (d *deadline) stop() {
	d.whole.Stop()
	if d.silence != nil {
		d.silence.Stop()
	}
	d.cancel(nil)
}

// explain turns an error of the hop into an *Error, unless the caller has given up.
func (d *deadline) explain(err error) error {
	switch {
	case d.caller.Err() != nil:
		return d.caller.Err()
	case d.ctx.Err() != nil:
		return context.Cause(d.ctx)
	}
	return classify(err, d.target)
}

// watch returns a body whose errors are explained, and whose bytes end a silence.
func (d *deadline) watch(body io.ReadCloser) io.ReadCloser {
	return explained{watchedBody{body, d}, d.explain}
}

type watchedBody struct {
	io.ReadCloser
	deadline *deadline
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if d := b.deadline; n > 0 && d.silence != nil {
		d.silence.Reset(d.longest)
	}
	return n, err
}
