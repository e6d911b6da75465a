package jobs

import (
	"context"
	"crypto/rand"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/riverqueue/river/rivertype"

	"github.com/flyo-import/flyo-import/internal/store"
)

const (
	workersPerFeed = 16
	workersInAll   = 128 // beyond it, a lane still gets one, so that no feed waits for the others

	pollEvery   = 250 * time.Millisecond // for jobs that fall due, and those that other processes add
	rescueEvery = time.Second
	expireEvery = time.Hour
	stepTimeout = 2 * time.Minute
	stopGrace   = 5 * time.Second // then a running job is cancelled, and keeps its attempt
)

// A dispatcher starts the attempts that are due, and stores how they end. It is for one goroutine.
type dispatcher struct {
	*Engine
	id    string
	lock  *store.Lock // tells other processes that this one is alive
	lanes map[string]*lane

	lasting    context.Context // does not end when we are told to stop
	attempts   context.Context
	cancelWork context.CancelFunc
	running    map[int64]bool // until their outcome is stored
	ended      chan outcome
	unsettled  []outcome

	hasWoken             bool
	rescuedAt, expiredAt time.Time
}

type lane struct {
	queue         *Queue
	workers, busy int
	wakeUp        string // its handler's name, if that is one
}

func newDispatcher(ctx context.Context, e *Engine, serving bool) *dispatcher {
	d := &dispatcher{
		Engine: e, id: rand.Text(), lanes: map[string]*lane{}, lasting: context.WithoutCancel(ctx),
		running: map[int64]bool{}, expiredAt: time.Now(),
	}
	d.attempts, d.cancelWork = context.WithCancel(d.lasting)
	for _, q := range e.queues {
		d.lanes[q.sharedLane()] = &lane{queue: q, workers: workersPerFeed}
		for name, h := range q.handlers {
			if q.laneOf(name) == q.sharedLane() || h.ServeOnly && !serving {
				continue
			}
			own := &lane{queue: q, workers: 1}
			if h.isWakeUp() {
				own.wakeUp = name
			}
			d.lanes[q.ownLane(name)] = own
		}
	}
	d.ended = make(chan outcome, workersInAll+len(d.lanes))
	return d
}

func (d *dispatcher) laneNames() []string { return slices.Collect(maps.Keys(d.lanes)) }

// wait returns when there may be something to do.
func (d *dispatcher) wait(ctx context.Context) {
	select {
	case o := <-d.ended:
		d.collect(o)
	case <-d.store.Committed():
	case <-time.After(pollEvery):
	case <-ctx.Done():
	}
}

// collect takes an outcome, and all others that are there.
func (d *dispatcher) collect(o outcome) {
	for {
		d.lanes[o.job.Queue].busy--
		d.unsettled = append(d.unsettled, o)
		if len(d.ended) == 0 {
			return
		}
		o = <-d.ended
	}
}

// step loses nothing when it fails: the next one does the same again.
func (d *dispatcher) step() error {
	ctx, cancel := context.WithTimeout(d.lasting, stepTimeout)
	defer cancel()
	if err := d.keepHouse(ctx); err != nil {
		return err
	}
	due, err := d.table.dueLanes(ctx)
	if err != nil {
		return err
	}
	due = slices.DeleteFunc(due, func(name string) bool { return d.room(name, 0) == 0 })
	return d.settleAndStart(ctx, due)
}

func (d *dispatcher) keepHouse(ctx context.Context) error {
	if time.Since(d.rescuedAt) >= rescueEvery {
		if err := d.rescue(ctx); err != nil {
			return err
		}
		d.rescuedAt = time.Now()
	}
	if time.Since(d.expiredAt) >= expireEvery {
		d.expiredAt = time.Now()
		return d.table.deleteFinished(ctx, time.Now().Add(-keepFinished))
	}
	if d.hasWoken {
		return nil
	}
	err := d.store.Transact(ctx, func(tx *sql.Tx) (err error) {
		for _, l := range d.lanes {
			if l.wakeUp != "" && err == nil {
				err = l.queue.Wake(ctx, tx, l.wakeUp)
			}
		}
		return err
	})
	d.hasWoken = err == nil
	return err
}

// room returns how many attempts a lane may start, when so many have just been taken for others.
func (d *dispatcher) room(name string, taken int) int {
	l := d.lanes[name]
	if l == nil {
		return 0
	}
	free := max(0, workersInAll-(len(d.running)-len(d.unsettled))-taken)
	if l.busy == 0 {
		free = max(free, 1)
	}
	return min(l.workers-l.busy, free)
}

// settleAndStart needs one transaction for any number of jobs.
func (d *dispatcher) settleAndStart(ctx context.Context, due []string) error {
	if len(due) == 0 && len(d.unsettled) == 0 {
		return nil
	}
	var taken []*rivertype.JobRow
	err := d.store.Transact(ctx, func(tx *sql.Tx) error {
		if err := d.settle(ctx, tx, d.unsettled); err != nil {
			return err
		}
		for _, name := range due {
			jobs, err := d.table.take(ctx, tx, name, d.id, d.room(name, len(taken)))
			if err != nil {
				return err
			}
			taken = append(taken, jobs...)
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, o := range d.unsettled {
		delete(d.running, o.job.ID)
	}
	d.unsettled = nil
	for _, job := range taken {
		l := d.lanes[job.Queue]
		l.busy++
		d.running[job.ID] = true
		go func() { d.ended <- l.queue.attempt(d.attempts, job) }()
	}
	return nil
}

// stop waits for the running attempts, and cancels them a while after ctx has ended. What it cannot store, another process rescues.
func (d *dispatcher) stop(ctx context.Context) {
	defer d.cancelWork()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, d.cancelWork) })()
	for {
		if err := d.settleWithin(stepTimeout); err != nil {
			d.log.Warn("cannot store how some jobs have ended, so they may run again", "error", err)
		}
		if len(d.running) == len(d.unsettled) {
			break
		}
		d.collect(<-d.ended)
	}
	if d.lock != nil {
		d.lock.Release()
	}
}

func (d *dispatcher) settleWithin(timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(d.lasting, timeout)
	defer cancel()
	return d.settleAndStart(ctx, nil)
}
