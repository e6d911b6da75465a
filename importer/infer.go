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
	return &sampler{run: r, survey: mapping.Survey{Elements: r.options.Mapping.Elements}, plain: plainMapper()}
}

// plainMapper maps no field.
func plainMapper() *mapping.Mapper { return new(mapping.Survey).Infer().Mapper() }

func (s *sampler) mapper() *mapping.Mapper { return s.plain }

func (s *sampler) take(page Page, _ mapping.Page) error {
	if full := s.survey.Add(page.Body); !full {
		page.Body = bytes.Clone(page.Body)
		page.Notes = slices.Clone(page.Notes)
		s.held = append(s.held, page)
		return nil
	}
	if s.only {
		return errSampled
	}
	s.held = append(s.held, page)
	return s.passOn()
}

func (s *sampler) flush() error {
	if s.only || len(s.held) == 0 {
		return nil
	}
	if err := s.passOn(); err != nil {
		return err
	}
	return s.run.intake.next.flush()
}

// passOn infers the mapping, puts the pipeline in the sampler's place, and gives it the pages so far.
func (s *sampler) passOn() error {
	r := s.run
	inference := s.survey.Infer()
	inference.Mapping.Zone = r.options.Mapping.Zone
	inference.Mapping.Spreadsheet = r.options.Mapping.Spreadsheet
	r.mapping.IDGuessed = inference.Guessed
	r.usePipeline(inference.Mapper())
	held := s.held
	s.held = nil
	s.survey = mapping.Survey{}
	for _, page := range held {
		scanned, _ := r.pipeline.mapper().Scan(page.Body)
		if err := r.intake.next.take(page, scanned); err != nil {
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
	sample.only = true
	r.intake.next = sample
	if err := r.intake.read(); err != nil && !errors.Is(err, errSampled) {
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
