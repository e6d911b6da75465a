package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/feed"
	"github.com/flyo-import/flyo-import/internal/httpx"
)

// This file turns -c into configs.

const defaultConfigText = config.DefaultFile + ", if it exists"

// configFlag is for a command that works on one feed.
func configFlag() cli.Flag { return lastConfigFlag("read the config `FILE`", defaultConfigText) }

func lastConfigFlag(help, defaultText string) cli.Flag {
	flag := &cli.StringSliceFlag{Name: "config", Aliases: []string{"c"}, Usage: help, DefaultText: defaultText, KeepSpace: true}
	flag.Action = func(c *cli.Context, paths []string) error {
		if len(paths) > 1 {
			warn(c, fmt.Sprintf("%s takes one config, so only the last -c counts: %s", c.Command.Name, lastConfig(c)))
		}
		return nil
	}
	return listFlag{flag}
}

// configsFlag is for a command that takes any number of feeds.
func configsFlag() cli.Flag {
	flag := repeatable("config", "read the config at `PATH`, or the *.yaml and *.yml in that folder", "c")
	flag.DefaultText, flag.KeepSpace = defaultConfigText, true
	return flag
}

// lastConfig returns nothing if there is no -c.
func lastConfig(c *cli.Context) string {
	if paths := c.StringSlice("config"); len(paths) > 0 {
		return paths[len(paths)-1]
	}
	return ""
}

// hasManyConfigs is true for a folder too, even if that holds one config, so that the report's form does not depend on it.
func hasManyConfigs(c *cli.Context) bool {
	return len(c.StringSlice("config")) > 1 || isFolder(lastConfig(c))
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// loadConfig reads the default file, if there is one, when no path is given.
func loadConfig(path string) (*config.Config, error) {
	if isFolder(path) {
		return nil, usage(fmt.Errorf("%s is a folder, and this command takes one config; name a file in it", path))
	}
	if path != "" {
		cfg, err := config.Load(path)
		return cfg, usage(err)
	}
	cfg, err := config.Load(config.DefaultFile)
	if errors.Is(err, fs.ErrNotExist) {
		return &config.Config{}, nil
	}
	return cfg, usage(err)
}

// eachConfig visits every config that can be read, and returns the errors of all of them.
func eachConfig(c *cli.Context, visit func(*config.Config) error) error {
	paths, err := configPaths(c)
	errs := []error{err}
	targets := map[feed.Target]string{}
	for _, path := range paths {
		cfg, err := loadConfig(path)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		errs = append(errs, claimTarget(c, cfg, targets), naming(c, path, visit(cfg)))
	}
	return usage(withoutRepeats(errors.Join(errs...)))
}

// claimTarget refuses a second config for a feed: each import would undo the other, and prune its rows.
func claimTarget(c *cli.Context, cfg *config.Config, taken map[feed.Target]string) error {
	target, err := feed.FindTarget(cfg, c.String("store"))
	if hasTarget := err == nil; !hasTarget {
		return nil // a command that needs one says so itself
	}
	target = target.Canonical()
	if first, isTaken := taken[target]; isTaken {
		return fmt.Errorf("%s and %s both name their feed %q, and have the same store", first, cfg.Path, target.Feed)
	}
	taken[target] = cfg.Path
	return nil
}

// naming puts a config's path before each line of an error that does not have it, if there are several configs.
func naming(c *cli.Context, path string, err error) error {
	if err == nil || !hasManyConfigs(c) {
		return err
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		if !strings.Contains(line, path) {
			lines[i] = path + ": " + line
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// withoutRepeats is needed because several parts of a feed may stumble over one variable.
func withoutRepeats(err error) error {
	if err == nil {
		return nil
	}
	seen := map[string]bool{}
	var lines []string
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if !seen[line] {
			seen[line] = true
			lines = append(lines, line)
		}
	}
	return errors.New(strings.Join(lines, "\n"))
}

// configPaths names each file once. Without -c, it returns one empty path.
func configPaths(c *cli.Context) (paths []string, err error) {
	given := c.StringSlice("config")
	if len(given) == 0 {
		return []string{""}, nil
	}
	seen := map[string]bool{}
	for _, path := range given {
		found := []string{path}
		if isFolder(path) {
			var folderErr error
			found, folderErr = configsIn(path)
			err = errors.Join(err, folderErr)
		}
		for _, file := range found {
			if whole, _ := filepath.Abs(file); !seen[whole] {
				seen[whole] = true
				paths = append(paths, file)
			}
		}
	}
	return paths, err
}

// configsIn leaves out hidden files, such as .gitlab-ci.yml and what editors leave behind.
func configsIn(folder string) (paths []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		isYAML := slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(filepath.Ext(path)))
		if isYAML && !strings.HasPrefix(entry.Name(), ".") && !isFolder(path) {
			paths = append(paths, path)
		}
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("the folder %s has no *.yaml or *.yml", folder)
	}
	return paths, err
}

// sharing is what the feeds of one command have in common. Either may be nil.
type sharing struct {
	limits *httpx.Limits
	cache  importer.FileCache
}

// eachFeed is eachConfig for a command that makes requests.
func eachFeed(c *cli.Context, shared sharing, visit func(*feed.Feed) error) error {
	if err := checkFlagsForMany(c); err != nil {
		return usage(err)
	}
	overrides, err := readOverrides(c)
	if err != nil {
		return err
	}
	overrides.Limits, overrides.Options.FileCache = shared.limits, shared.cache
	return eachConfig(c, func(cfg *config.Config) error {
		f, err := feed.New(cfg, overrides)
		if err != nil {
			return err
		}
		return visit(f)
	})
}

func checkFlagsForMany(c *cli.Context) error {
	switch {
	case !hasManyConfigs(c):
		return nil
	case c.Args().Present():
		return errors.New("a SOURCE is for one feed; leave it out, or name one config file")
	case c.IsSet("header"):
		return errors.New("-H would go to the source of every feed; put it under source.headers in its config")
	case c.IsSet("against"):
		return errors.New("--against is the export of one feed; name one config file")
	}
	return nil
}
