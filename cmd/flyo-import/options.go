package main

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/check"
	"github.com/flyo-import/flyo-import/internal/config"
	"github.com/flyo-import/flyo-import/internal/store"
	"github.com/flyo-import/flyo-import/validate"
)

// loadConfig reads the default file, if there is one, when no path is given.
func loadConfig(path string) (*config.Config, error) {
	cfg, err := config.Load(cmp.Or(path, config.DefaultFile))
	if errors.Is(err, fs.ErrNotExist) && path == "" {
		return &config.Config{}, nil
	}
	return cfg, usage(err)
}

// A target is a feed in a store.
type target struct{ store, feed string }

var otherDatabase = regexp.MustCompile(`://|(^|/)postgres(ql)?:|(^|[ /])(host|dbname|user|password)=`)

func findTarget(c *cli.Context, cfg *config.Config) (target, error) {
	name, err := cfg.Name.Get()
	location := c.String("store")
	if location == "" && err == nil {
		location, err = cfg.Store.Get()
	}
	switch {
	case err != nil:
	case !store.IsPostgres(location) && otherDatabase.MatchString(location): // it may hold a password
		err = errors.New("the store is the path of a SQLite file, or a URL such as postgres://user@host/database")
	case location != "" && name == "" && cfg.Path == "":
		err = errors.New("there is no config to say which feed of this store is meant; name one with -c")
	case location != "" && name == "":
		// Two folders with a flyo.yaml each would otherwise share, and prune, one feed.
		err = fmt.Errorf("%s needs a name: when the store is chosen, the name tells its feed from the others there", cfg.Path)
	}
	return target{cmp.Or(location, cfg.DefaultStore()), cmp.Or(name, config.DefaultName(cfg.Path))}, usage(err)
}

func configuredTarget(c *cli.Context) (target, error) {
	cfg, err := loadConfig(c.String("config"))
	if err != nil {
		return target{}, err
	}
	return findTarget(c, cfg)
}

// readOptions gathers all that the flags and the config say about a run, but for its source.
func readOptions(c *cli.Context, cfg *config.Config) (importer.Options, error) {
	o := importer.DefaultOptions()
	name, nameErr := cfg.Name.Get()
	mapping, mappingErr := cfg.Mapping.Get()
	rules, rulesErr := cfg.Rules.Get()
	files, filesErr := cfg.Files.Get()
	if err := cmp.Or(nameErr, mappingErr, rulesErr, filesErr); err != nil {
		return o, usage(err)
	}
	for _, credential := range files {
		o.Credentials = append(o.Credentials, importer.Credential(credential))
	}
	o.Feed, o.Mapping, o.Severities, o.Secrets = cmp.Or(name, config.DefaultName(cfg.Path)), mapping, rules, cfg.Secrets

	o.Lang, o.Files = cmp.Or(validate.Lang(c.String("lang")), o.Lang), cmp.Or(importer.FileCheck(c.String("files")), o.Files)
	if o.FailOn = cmp.Or(validate.Severity(c.String("fail-on")), o.FailOn); o.FailOn == "never" {
		o.FailOn = validate.Off
	}
	o.Twice, o.AllOrNothing, o.Prune, o.AllowPrivate = c.Bool("twice"), c.Bool("all-or-nothing"), c.Bool("prune"), c.Bool("allow-private")
	flags := flagReader{Context: c}
	if c.String("examples") == "all" {
		o.Examples = -1
	} else {
		flags.count("examples", "a number or all", &o.Examples)
	}
	flags.count("retries", "a number from 0", &o.Retries)
	flags.duration("timeout", &o.Timeout)
	flags.size("max-page-size", &o.MaxPageSize)
	flags.percent("prune-limit", &o.PruneLimit)
	if c.Bool("verbose") {
		o.Log = newLogger(c)
	}
	if c.String("write-baseline") != "" {
		o.Record = &validate.Baseline{}
	}
	var baselineErr, certErr error
	if path := c.String("baseline"); path != "" {
		o.Baseline, baselineErr = readBaseline(path)
	}
	if path := c.String("ca-cert"); path != "" {
		o.RootCAs, certErr = readCerts(path)
	}
	return o, cmp.Or(flags.err, usage(baselineErr), usage(certErr))
}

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

func readCerts(path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--ca-cert: %w", err)
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	if pem, _, _ = check.BOM(pem); !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("--ca-cert: %s has no certificate in PEM form (-----BEGIN CERTIFICATE-----)", path)
	}
	return pool, nil
}
