package main

import (
	"encoding/json"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/validate"
)

func readBaseline(path string) (*validate.Baseline, error) {
	data, err := config.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the baseline (--write-baseline makes one): %w", err)
	}
	baseline := &validate.Baseline{}
	if err := json.Unmarshal(data, baseline); err != nil {
		return nil, fmt.Errorf("%s is not a baseline from --write-baseline: %w", path, err)
	}
	return baseline, nil
}

// newBaseline returns what --write-baseline is to write, or nil. If the file is one of
// several feeds, it keeps the entries of those that were not checked now.
func newBaseline(c *cli.Context, checked []task) *validate.Baseline {
	path := c.String("write-baseline")
	if path == "" {
		return nil
	}
	baseline := &validate.Baseline{}
	if isFile(path) {
		old, _ := readBaseline(path) // what is no baseline is replaced
		for _, name := range old.Feeds() {
			baseline.SetFeed(name, old.Feed(name))
		}
	}
	if !hasManyConfigs(c) && len(baseline.Feeds()) == 0 {
		return checked[0].Recorded()
	}
	for _, t := range checked {
		baseline.SetFeed(t.Name(), t.Recorded())
	}
	return baseline
}

// checkBaselineNames takes the tasks sorted by name.
func checkBaselineNames(c *cli.Context, tasks []task) error {
	if !c.IsSet("baseline") && !c.IsSet("write-baseline") {
		return nil
	}
	for i := 1; i < len(tasks); i++ {
		if first, second := tasks[i-1], tasks[i]; first.Name() == second.Name() {
			return fmt.Errorf("%s and %s both name their feed %q, so a baseline cannot tell them apart",
				first.Config().Path, second.Config().Path, first.Name())
		}
	}
	return nil
}
