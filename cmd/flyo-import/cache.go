package main

import (
	"errors"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/internal/filecache"
)

// openCache returns nil without --cache.
func openCache(c *cli.Context) (cache *filecache.Cache, err error) {
	maxAge := 24 * time.Hour
	flags := flagReader{Context: c}
	flags.duration("cache-for", &maxAge)
	switch {
	case c.String("cache") != "":
		cache = filecache.Open(c.String("cache"), maxAge)
	case c.IsSet("cache-for"):
		return nil, usage(errors.New("--cache-for needs --cache FOLDER"))
	}
	return cache, flags.err
}

// saveCache only warns, since the report is right without it.
func saveCache(c *cli.Context, cache *filecache.Cache) {
	if err := cache.Save(); err != nil {
		warn(c, "cannot save the cache: "+err.Error())
	}
}
