package validate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func assertBilingual(t *testing.T, text Text, where string) {
	t.Helper()
	arguments := func(phrase string) (numbers []string) {
		for _, m := range placeholder.FindAllStringSubmatch(phrase, -1) {
			numbers = append(numbers, m[1])
		}
		slices.Sort(numbers)
		return slices.Compact(numbers)
	}
	assert.NotEmpty(t, text.EN, where)
	assert.NotEmpty(t, text.DE, where)
	// Not the same numbers: the name of a month, say, is an argument for each language.
	assert.Len(t, arguments(text.DE), len(arguments(text.EN)), where)
}

func TestEveryRuleIsComplete(t *testing.T) {
	require.NotEmpty(t, Rules())
	for _, rule := range Rules() {
		assert.Regexp(t, `^[a-z]+(-[a-z]+)*$`, rule.Code)
		found, _ := Lookup(rule.Code)
		assert.Same(t, rule, found, "%s is declared once", rule.Code)
		assert.Contains(t, []Severity{Error, Warning}, rule.Severity, rule.Code)
		for _, text := range []Text{rule.Message, rule.Meaning, rule.Fix} {
			assertBilingual(t, text, rule.Code)
			assert.NotEqual(t, text.EN, text.DE, rule.Code)
			assert.NotRegexp(t, placeholder, text.EN, "nothing fills it in %s", rule.Code)
		}
	}
}

// ourWords are keys, flags and commands, which mean nothing to a provider.
var ourWords = regexp.MustCompile(`source\.[a-z]|flyo-import|(^|\s)--[a-z]|rules:|day_first|timezone:|type: (raw|text)|\b[Cc]onfig|Konfiguration`)

func TestWhatAProviderReadsNamesNothingOfOurs(t *testing.T) {
	for _, rule := range Rules() {
		for _, text := range []Text{rule.Message, rule.Meaning, rule.Fix} {
			assert.NotRegexp(t, ourWords, text.EN+" "+text.DE, rule.Code)
		}
	}
}

func TestWhichRulesMayBeLowered(t *testing.T) {
	for want, codes := range map[string]string{
		"error": `url-invalid request-failed address-blocked limit-exceeded invalid-json not-array empty-array row-not-object no-columns
			page-limit page-cycle page-gap link-malformed source-id-unmapped source-id-missing source-id-duplicate source-id-unstable
			required-empty value-type date-invalid date-ambiguous file-url-invalid file-unreachable file-content prune-refused`,
		"error, or off": `content-type provider-error total-mismatch pages-unfollowed end-unproven credentials-dropped
			datetime-not-iso timestamp-suspect`,
		"warning, or off": `bom request-retried self-link link-relative link-origin source-id-long source-id-lookalike field-absent column-late
			field-unstable text-lost text-glued text-entities text-mojibake date-not-iso datetime-no-zone date-shifted date-placeholder
			file-url-unencoded file-expiring file-unverified`,
	} {
		for code := range strings.FieldsSeq(codes) {
			rule, err := Lookup(code)
			require.NoError(t, err)
			got := string(rule.Severity)
			if rule.Allows(Off) == nil && rule.Allows(Warning) == nil {
				got += ", or off"
			}
			assert.Equal(t, want, got, code)
			assert.NoError(t, rule.Allows(Error))
		}
	}
}

// A detail is written where its problem is found, so only the source shows them all.
func TestEveryPhraseInTheLibraryHasBothLanguages(t *testing.T) {
	files, err := filepath.Glob("../*/*.go")
	require.NoError(t, err)
	deeper, _ := filepath.Glob("../internal/*/*.go")
	connectors, _ := filepath.Glob("../internal/connect/*/*.go")
	files, positions, phrases := slices.Concat(files, deeper, connectors), token.NewFileSet(), 0
	for _, name := range slices.DeleteFunc(files, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		file, err := parser.ParseFile(positions, name, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			literal, ok := node.(*ast.CompositeLit)
			if !ok {
				continue
			}
			values := stringFields(literal)
			if values["EN"]+values["DE"] != "" {
				phrases++
				assertBilingual(t, Text{EN: values["EN"], DE: values["DE"]}, positions.Position(node.Pos()).String())
			}
		}
	}
	assert.Greater(t, phrases, 3*len(Rules()))
}

func stringFields(literal *ast.CompositeLit) map[string]string {
	values := map[string]string{}
	for _, element := range literal.Elts {
		if field, ok := element.(*ast.KeyValueExpr); ok {
			key, isName := field.Key.(*ast.Ident)
			if value, ok := field.Value.(*ast.BasicLit); ok && isName {
				values[key.Name], _ = strconv.Unquote(value.Value)
			}
		}
	}
	return values
}

func TestPlaceholders(t *testing.T) {
	text := Text{EN: "{1:} of {2:row|rows} in {3}", DE: "{3}: {1:} von {2:Zeile|Zeilen}"}
	assert.Equal(t, "1,000 of 2,340 rows in 2026", text.With("1000", "2340", "2026").In(""))
	assert.Equal(t, "2026: 1’000 von 2’340 Zeilen", text.With("1000", "2340", "2026").In(German))
	assert.Equal(t, "0 of 1 row in {1} $1", text.With("0", "1", "{1} $1").In(English), "an argument is not searched")
	assert.Equal(t, "7 of 1 row in {3}", text.With("7", "1").In(English), "an argument is missing")
}
