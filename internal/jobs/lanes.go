package jobs

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"github.com/flyo-import/flyo-import/internal/store"
)

// A lane is a queue in River's sense. A feed's ordinary jobs share one. Each of its
// other handlers has a lane of its own, with one worker, so slow webhooks hold up nothing else.

// The lanes of format 1 lack this, so a process of that release takes none of our jobs.
const lanePrefix = "flyo-"

// currentPrefix is empty for a store whose jobs of format 1 have not been taken over.
func currentPrefix(ctx context.Context, s *store.Store) (string, error) {
	if hasOld, err := s.HasOldJobs(ctx); err != nil || hasOld {
		return "", err
	}
	return lanePrefix, nil
}

// sharedLane is also how the names of the feed's other lanes start.
func (q *Queue) sharedLane() string { return q.engine.prefix + digest(q.feed, 12) }

func (q *Queue) ownLane(name string) string { return q.sharedLane() + "-" + digest(name, 6) }

// isOwnLane tells a lane from [Queue.ownLane] from a shared one.
func (e *Engine) isOwnLane(lane string) bool {
	return strings.Contains(strings.TrimPrefix(lane, e.prefix), "-")
}

func (q *Queue) laneOf(name string) string {
	if h := q.handlers[name]; h.isWakeUp() || h.ServeOnly {
		return q.ownLane(name)
	}
	return q.sharedLane()
}

// digest spells any name as River allows.
func digest(name string, bytes int) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:bytes])
}
