package feed

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/store"
)

// A Target is a feed in a store.
type Target struct{ Store, Feed string }

var otherDatabase = regexp.MustCompile(`://|(^|/)postgres(ql)?:|(^|[ /])(host|dbname|user|password)=`)

// CheckStore fails for what names neither kind of store. It may hold a password, so it is not quoted.
func CheckStore(location string) error {
	if !store.IsPostgres(location) && otherDatabase.MatchString(location) {
		return errors.New("the store is the path of a SQLite file, or a URL such as postgres://user@host/database")
	}
	return nil
}

// FindStore is [FindTarget] for a command that is about all feeds of a store.
func FindStore(cfg *config.Config, location string) (_ string, err error) {
	if location == "" {
		location, err = cfg.Store.Get()
	}
	return cmp.Or(location, cfg.DefaultStore()), cmp.Or(err, CheckStore(location))
}

// FindTarget returns where a config's feed is stored. location, if set, overrides the configured store.
func FindTarget(cfg *config.Config, location string) (Target, error) {
	name, err := cfg.Name.Get()
	if location == "" && err == nil {
		location, err = cfg.Store.Get()
	}
	if err := cmp.Or(err, CheckStore(location)); err != nil {
		return Target{}, err
	}
	isUnnamed := location != "" && name == ""
	switch {
	case isUnnamed && cfg.Path == "":
		return Target{}, errors.New("there is no config to say which feed of this store is meant; name one with -c")
	case isUnnamed:
		// Two folders with a flyo.yaml each would otherwise share, and prune, one feed.
		return Target{}, fmt.Errorf("%s needs a name: when the store is chosen, the name tells its feed from the others there", cfg.Path)
	}
	return Target{Store: cmp.Or(location, cfg.DefaultStore()), Feed: cmp.Or(name, config.DefaultName(cfg.Path))}, nil
}

// Canonical returns the target so that two ways to spell the path of one file are equal.
func (t Target) Canonical() Target {
	if store.IsPostgres(t.Store) {
		return t
	}
	t.Store, _ = filepath.Abs(t.Store)
	if folder, err := filepath.EvalSymlinks(filepath.Dir(t.Store)); err == nil {
		t.Store = filepath.Join(folder, filepath.Base(t.Store))
	}
	if file, err := filepath.EvalSymlinks(t.Store); err == nil {
		t.Store = file
	}
	return t
}
