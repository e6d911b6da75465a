package importer

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/flyo-import/flyo-import/internal/check"
)

// A pageContent stands for the rows of a page, to tell when they come again.
type pageContent struct {
	rows  int
	bytes uint64
	ids   uint64 // whatever their order; 0 if they are not known
}

// summarize gives no rows for a page that is not valid.
func (w *walk) summarize(body []byte, decoded *Decoded) pageContent {
	var content pageContent
	allHaveIDs := true
	mapper := w.in.front().mapper()
	add := func(array []byte, _ []Note) error {
		scanned, ok := mapper.Scan(array)
		if !ok {
			return errBadPart
		}
		content.rows += scanned.Rows
		content.bytes += xxh3.Hash(array)
		for _, id := range mapper.IDs(scanned) {
			content.ids += xxh3.Hash(id)
			allHaveIDs = allHaveIDs && len(id) > 0
		}
		return nil
	}
	var err error
	switch {
	case decoded == nil:
		body, _, _ = check.BOM(body)
		err = add(body, nil)
	case decoded.Problem == nil && decoded.Rows > 0 && w.followsLinks():
		content.rows = decoded.Rows // a caller's own format may give its parts only once
	case decoded.Problem == nil && decoded.Rows > 0:
		err = decoded.Parts(add)
	}
	if err != nil {
		return pageContent{} // taking the page will report it
	}
	if !allHaveIDs {
		content.ids = 0
	}
	return content
}

// pageWith returns the number of the page that had these rows, or 0.
func (w *walk) pageWith(content pageContent) int {
	if content.rows == 0 {
		return 0
	}
	return 1 + slices.IndexFunc(w.contents, func(earlier pageContent) bool {
		sameIDs := content.ids != 0 && earlier.ids == content.ids
		return earlier.rows == content.rows && (sameIDs || earlier.bytes == content.bytes)
	})
}

func (w *walk) bringsNewRows(got response) bool {
	if got.err != nil {
		return false
	}
	content := w.summarize(got.body, got.decoded)
	return content.rows > 0 && w.pageWith(content) == 0
}
