package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2/maybe"
	"github.com/mattn/go-isatty"
	"github.com/urfave/cli/v2"

	"github.com/flyo-import/flyo-import/importer"
	"github.com/flyo-import/flyo-import/internal/report"
	"github.com/flyo-import/flyo-import/validate"
)

// An output is where one report goes. It is checked before the source is read.
type output struct {
	c      *cli.Context
	format report.Format
	files  []reportFile
}

type reportFile struct {
	format report.Format
	path   string
}

// readOutput refuses to write over any of the inputs.
func readOutput(c *cli.Context, inputs ...string) (*output, error) {
	format, err := report.Find(cmp.Or(c.String("format"), "text"))
	if err != nil {
		return nil, usage(err)
	}
	o := &output{c: c, format: format}
	taken := slices.Concat(inputs, []string{c.String("against"), c.String("ca-cert")})
	claim := func(path string) error {
		if slices.ContainsFunc(taken, func(other string) bool { return sameFile(path, other) }) {
			return fmt.Errorf("%s is already an input or an output of this run; name another file", path)
		}
		taken = append(taken, path)
		return checkPlace(path)
	}
	if path := c.String("write-baseline"); path != "" {
		if err := claim(path); err != nil {
			return nil, usage(fmt.Errorf("--write-baseline: %w", err))
		}
	}
	taken = append(taken, c.String("baseline")) // only a new baseline may replace the old one
	for _, spec := range c.StringSlice("report") {
		name, path, _ := strings.Cut(spec, "=")
		if path == "" {
			return nil, usage(fmt.Errorf("--report takes FORMAT=PATH, as in html=report.html, not %q", spec))
		}
		format, err := report.Find(name)
		if err = cmp.Or(err, claim(path)); err != nil {
			return nil, usage(fmt.Errorf("--report: %w", err))
		}
		o.files = append(o.files, reportFile{format, path})
	}
	return o, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	if second, err := os.Stat(b); firstErr == nil && err == nil {
		return first.Mode().IsRegular() && os.SameFile(first, second)
	}
	return filepath.Clean(a) == filepath.Clean(b)
}

func checkPlace(path string) error {
	if path == "-" {
		return errors.New("name a file; --format chooses what goes to stdout")
	} else if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", path)
	}
	if info, err := os.Stat(filepath.Dir(path)); err != nil || !info.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s", path, filepath.Dir(path))
	}
	return nil
}

// A document is the report of one feed, or of several.
type document struct {
	ok, isStored bool
	write        func(format report.Format, w io.Writer, colour bool) error
}

func oneReport(r *importer.Report) document {
	return document{r.OK, isStored(r), func(format report.Format, w io.Writer, colour bool) error { return format.Write(w, r, colour) }}
}

func manyReports(many report.Many) document {
	stored := slices.ContainsFunc(many.Feeds, func(feed report.Member) bool { return isStored(feed.Report) })
	return document{many.OK(), stored, func(format report.Format, w io.Writer, colour bool) error { return format.WriteMany(w, many, colour) }}
}

func isStored(r *importer.Report) bool { return r != nil && r.Diff != nil && r.Diff.Applied }

// write tries every destination, so that one that fails does not cost the others.
func (o *output) write(doc document, baseline *validate.Baseline) error {
	var errs []error
	for _, file := range o.files {
		errs = append(errs, writeFile(file.path, func(w io.Writer) error { return doc.write(file.format, w, false) }))
	}
	if baseline != nil {
		errs = append(errs, writeFile(o.c.String("write-baseline"), func(w io.Writer) error { return report.JSON(w, baseline) }))
	}
	if !o.c.Bool("quiet") || !doc.ok || o.format.Name != "text" {
		errs = append(errs, doc.write(o.format, o.c.App.Writer, wantsColour(o.c.App.Writer)))
	}
	err := errors.Join(errs...)
	if err != nil && doc.isStored {
		return fmt.Errorf("the import is stored, but not its report (flyo-import runs has it): %w", err)
	}
	return err
}

// isFile is false for a device or a pipe, which is only written to.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(path, "/dev/std")
}

// writeFile replaces a file atomically, so that a reader sees the old one or the new one.
func writeFile(path string, render func(io.Writer) error) error {
	var content bytes.Buffer
	if err := render(&content); err != nil {
		return err
	}
	write := maybe.WriteFile
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/std") {
		write = os.WriteFile // a device or pipe must not be replaced
	} else if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := write(path, content.Bytes(), 0o666); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}

func wantsColour(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

func say(c *cli.Context, format string, args ...any) error {
	_, err := fmt.Fprintf(c.App.Writer, format, args...)
	return err
}

func warn(c *cli.Context, text string) {
	_, _ = fmt.Fprintln(c.App.ErrWriter, "flyo-import: "+report.Printable(text))
}

// plainTime shortens a time of the store for a table.
func plainTime(stamp string) string { return strings.Replace(stamp[:len(time.DateTime)], "T", " ", 1) }
