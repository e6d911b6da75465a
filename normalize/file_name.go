package normalize

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

// A fileFamily is some extensions, and the starts of the media types that their files have.
type fileFamily struct{ extensions, mediaTypes string }

// Within a family one may stand for another: a CDN sends WebP for a .jpg.
var fileFamilies = []fileFamily{
	{".pdf", "application/pdf"},
	{".jpg .jpeg .png .gif .webp .avif .heic .bmp .tif .tiff", "image/"},
	{".mp3 .m4a .wav .ogg .mp4 .mov .webm", "audio/ video/ application/ogg"},
	{".zip .docx .xlsx .pptx .odt .ods .epub", "application/zip application/vnd. application/epub application/x-ole application/java"},
}

var nameSays = validate.Text{EN: "the name ends in {1}, and the bytes are {2}", DE: "der Name endet auf {1}, die Bytes sind aber {2}"}

// CheckName returns the problem of this content behind a URL whose extension promises another kind of file.
func (c Content) CheckName(location string) (validate.Problem, bool) {
	u, err := url.Parse(location)
	if isUnknown := c == "application/octet-stream"; err != nil || isUnknown {
		return validate.Problem{}, false
	}
	extension := strings.ToLower(path.Ext(u.Path))
	isOfType := func(start string) bool { return strings.HasPrefix(string(c), start) }
	for _, family := range fileFamilies {
		if slices.Contains(strings.Fields(family.extensions), extension) {
			return fileMismatch.Because(nameSays, extension, string(c)), !slices.ContainsFunc(strings.Fields(family.mediaTypes), isOfType)
		}
	}
	return validate.Problem{}, false
}
