// Package script runs a task's JavaScript in a child process. The child can reach
// nothing by itself: it calls its parent for the changes, for each request and for the log.
package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/flyo-import/flyo-import/internal/child"
)

// So many scripts run at a time, since each may take [child.MaxMemory].
var running = make(chan struct{}, 8)

// A Script has valid syntax.
type Script struct{ source []byte }

type source struct{ Path, Text string }

// A Start is what a script is told of its attempt.
type Start struct {
	Feed, Event, Cause string
	Run                int64
	Attempt            int
	LastError          string
	Services           []string
}

// A World is all that a script can reach.
type World struct {
	Log     func(level slog.Level, text string)
	Changes func(visit func(part []byte) error) error // each part is a JSON array
	Request func(ctx context.Context, r Request) (status int, body []byte, err error)
}

// A Request goes to a service.
type Request struct {
	Service, Method, Path string
	Body                  []byte // nil for none
}

// A call is what the child says: one of these, or with none of them that it has ended.
type call struct {
	Log          *logLine `json:",omitempty"`
	Request      *Request `json:",omitempty"`
	WantsChanges bool
	Failure      *string `json:",omitempty"` // why it has ended
}

type logLine struct {
	Level slog.Level
	Text  string
}

// An answer is what the parent says.
type answer struct {
	Start   *Start `json:",omitempty"` // in the first one, unless the script is only checked
	Status  int
	Body    []byte // of a reply, or a part of the changes
	Failure string
}

// Compile checks the script in a child too, since even a parser can run out of memory.
func Compile(ctx context.Context, path, text string) (*Script, error) {
	encoded, err := json.Marshal(source{path, text})
	if err != nil {
		return nil, err
	}
	s := &Script{encoded}
	return s, s.converse(ctx, time.Minute, nil, World{})
}

// Run makes one attempt. The error is what the script threw, or the limit that it went over.
func (s *Script) Run(ctx context.Context, timeout time.Duration, start Start, world World) error {
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return s.converse(ctx, timeout, &start, world)
}

func (s *Script) converse(ctx context.Context, timeout time.Duration, start *Start, world World) error {
	tooLong := fmt.Errorf("the script was stopped after %s", timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, tooLong)
	defer cancel()
	c := conversation{&child.Worker{Kind: Child, Setup: s.source, Timeout: timeout}, world}
	defer c.worker.Close()
	err := c.lead(ctx, answer{Start: start})
	switch {
	case errors.Is(err, child.ErrTimeout):
		return tooLong
	case errors.Is(err, child.ErrMemory):
		return fmt.Errorf("the script took over %d MiB of memory", child.MaxMemory>>20)
	case errors.Is(err, child.ErrCrash):
		return errors.New("the script's process crashed")
	case err != nil:
		return cmp.Or(context.Cause(ctx), err)
	}
	return nil
}

type conversation struct {
	worker *child.Worker
	world  World
}

func (c conversation) lead(ctx context.Context, next answer) error {
	for {
		call, err := c.say(ctx, next)
		next = answer{}
		switch {
		case err != nil:
			return err
		case call.Log != nil:
			c.world.Log(call.Log.Level, call.Log.Text)
		case call.Request != nil:
			if next.Status, next.Body, err = c.world.Request(ctx, *call.Request); err != nil {
				next.Failure = err.Error()
			}
		case call.WantsChanges:
			err = c.world.Changes(func(part []byte) error {
				_, err := c.say(ctx, answer{Body: part}) // it asks for more, until an answer is empty
				return err
			})
			if err != nil {
				return err
			}
		case call.Failure != nil:
			return errors.New(*call.Failure)
		default:
			return nil
		}
	}
}

func (c conversation) say(ctx context.Context, a answer) (next call, err error) {
	encoded, err := json.Marshal(a)
	if err != nil {
		return next, err
	}
	err = c.worker.Each(ctx, 1, func(int) []byte { return encoded }, func(reply []byte, failure error) error {
		if failure != nil {
			return failure
		}
		return json.Unmarshal(reply, &next)
	})
	return next, err
}
