package importer

import (
	"bytes"
	"context"
	"errors"
	"slices"

	"github.com/flyo-import/flyo-import/internal/jsonx"
	"github.com/flyo-import/flyo-import/mapping"
)

// A sampler holds pages back until it has seen enough rows to infer a mapping.
// Then it sends them through the pipeline, so the source is read only once.
type sampler struct {
	run    *run
	survey mapping.Survey
	plain  *mapping.Mapper // only checks the shape of a page
	held   []Page
	only   bool // stop at a full sample
}

var errSampled = errors.New("the sample is full")

func newSampler(r *run) *sampler {
	return &sampler{run: r, plain: new(mapping.Survey).Infer().Mapper()}
}

func (s *sampler) mapper() *mapping.Mapper { return s.plain }

func (s *sampler) consume(page Page, _ mapping.Page) error {
	if full := s.survey.Add(page.Body); !full {
		page.Body, page.Notes = bytes.Clone(page.Body), slices.Clone(page.Notes)
		s.held = append(s.held, page)
		return nil
	}
	if s.only {
		return errSampled
	}
	s.held = append(s.held, page)
	return s.flush()
}

func (s *sampler) flush() error {
	r := s.run
	if len(s.held) == 0 {
		return nil
	}
	inference := s.survey.Infer()
	inference.Mapping.Zone, inference.Mapping.Spreadsheet = r.options.Mapping.Zone, r.options.Mapping.Spreadsheet
	r.use(inference.Mapper())
	r.mapping.IDGuessed, r.intake.consumer = inference.Guessed, r
	held := s.held
	s.held, s.survey = nil, mapping.Survey{}
	for _, page := range held {
		scanned, _ := r.rows.Scan(page.Body)
		if err := r.consume(page, scanned); err != nil {
			return err
		}
	}
	return nil
}

// Infer reads as many pages as a sample takes, and no files. The report holds
// what is wrong with those pages. If none could be read, there is no inference.
func Infer(ctx context.Context, source Source, options Options) (*mapping.Inference, *Report, error) {
	options.Mapping.Fields = nil
	r, err := newRun(ctx, "lint", source, options)
	if err != nil {
		return nil, nil, err
	}
	defer r.close()
	sample := newSampler(r)
	sample.only, r.intake.consumer = true, sample
	if r.report.Source.Stop, err = source.Read(r.ctx, &r.intake); err != nil && !errors.Is(err, errSampled) {
		return nil, nil, err
	}
	r.report.Source.Bridged = false // no config says so yet
	if r.intake.rows == 0 {
		return nil, r.finish(), nil
	}
	inference := sample.survey.Infer()
	for name, value := range inference.Samples {
		inference.Samples[name] = jsonx.Rewrite(value, r.redactor.Text)
	}
	return inference, r.finish(), nil
}
