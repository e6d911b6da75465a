package normalize

import (
	"strconv"
	"strings"

	"github.com/flyo-import/flyo-import/validate"
)

// In English, German, French and Italian. The words for true and false are those that spreadsheets write.
var truthOf = map[string]bool{
	"1": true, "true": true, "wahr": true, "vrai": true, "vero": true, "yes": true, "ja": true, "oui": true, "sì": true, "si": true,
	"0": false, "false": false, "falsch": false, "faux": false, "falso": false, "no": false, "nein": false, "non": false,
}

var neitherYesNorNo = validate.Text{EN: "neither yes nor no", DE: "weder ja noch nein"}

func (n *Normalizer) appendBoolean(dst, text []byte) []byte {
	truth, known := truthOf[strings.ToLower(strings.TrimFunc(string(text), isSpace))]
	if !known {
		n.report(booleanInvalid.Because(neitherYesNorNo))
		return dst
	}
	return strconv.AppendBool(dst, truth)
}
