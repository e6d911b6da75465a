package normalize

import "strings"

// A word is one that a date may hold. dateparse would pass over any other.
type word struct {
	kind  wordKind
	value int // the month from 1, the weekday from Sunday as 0, or hours east of UTC
}

type wordKind uint8

const (
	unknownWord wordKind = iota
	monthWord
	weekdayWord
	zoneWord
	meridiemWord // value is 0 or 12
	ordinalWord
	beforeClockWord
	afterClockWord
)

var words = func() map[string]word {
	all := map[string]word{}
	add := func(kind wordKind, value int, spellings string) {
		for spelling := range strings.FieldsSeq(spellings) {
			all[spelling] = word{kind, value}
		}
	}
	// English, German, French and Italian. "mar" is also a Tuesday, which the reader sorts out.
	for i, spellings := range []string{
		"sunday sun sonntag so dimanche dim domenica dom",
		"monday mon montag mo lundi lun lunedì lunedi",
		"tuesday tue tues dienstag di mardi martedì martedi",
		"wednesday wed mittwoch mi mercredi mer mercoledì mercoledi",
		"thursday thu thur thurs donnerstag do jeudi jeu giovedì giovedi gio",
		"friday fri freitag fr vendredi ven venerdì venerdi",
		"saturday sat samstag sonnabend sa samedi sam sabato sab",
	} {
		add(weekdayWord, i, spellings)
	}
	for i, spellings := range []string{
		"january jan januar jänner jän janvier janv gennaio gen",
		"february feb februar febr feber février fevrier févr fevr fév fev febbraio",
		"march mar märz maerz marz mär mrz mars marzo",
		"april apr avril avr aprile",
		"may mai maggio mag",
		"june jun juni juin giugno giu",
		"july jul juli juillet juil juill luglio lug",
		"august aug août aout aoû agosto ago",
		"september sep sept septembre settembre set sett",
		"october oct oktober okt octobre ottobre ott",
		"november nov novembre",
		"december dec dezember dez décembre decembre déc dicembre dic",
	} {
		add(monthWord, i+1, spellings)
	}
	for hours, spellings := range map[int]string{
		0: "utc ut gmt z", 1: "cet mez", 2: "cest mesz",
		-4: "edt", -5: "est cdt", -6: "cst mdt", -7: "mst pdt", -8: "pst",
	} {
		add(zoneWord, hours, spellings)
	}
	add(meridiemWord, 0, "am")
	add(meridiemWord, 12, "pm")
	add(ordinalWord, 0, "st nd rd th er º °")
	add(beforeClockWord, 0, "at um à alle ore")
	add(afterClockWord, 0, "uhr")
	return all
}()
