package board

import (
	"encoding/json"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/laurel/laurel/internal/number"
)

// misspelt is the error for a value that its type cannot read. The decoder adds the name that it had.
func misspelt[T any](raw []byte) error {
	return &json.UnmarshalTypeError{Value: string(raw), Type: reflect.TypeFor[T]()}
}

// A Duration is in milliseconds.
type Duration int64

const (
	minute      = 60_000
	hour        = 60 * minute
	maxDuration = 36500 * 24 * hour
)

var (
	durationUnits = []struct {
		name   string
		length Duration
	}{{"d", 24 * hour}, {"h", hour}, {"m", minute}, {"s", 1000}, {"ms", 1}}
	durationSpelling = regexp.MustCompile(`^"(?:(\d{1,9})d)?(?:(\d{1,9})h)?(?:(\d{1,9})m)?(?:(\d{1,12})s)?(?:(\d{1,15})ms)?"$`)
)

func (*Duration) spelling() string {
	return `a duration of up to 36500d in whole units, such as "90s", "10m", "1h30m" or "7d"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Duration) UnmarshalJSON(raw []byte) error {
	if string(raw) == "null" {
		return nil
	}
	counts := durationSpelling.FindStringSubmatch(string(raw))
	if *d = 0; counts == nil || string(raw) == `""` {
		return misspelt[Duration](raw)
	}
	for i, unit := range durationUnits {
		n, _ := strconv.ParseInt(counts[1+i], 10, 64)
		*d += Duration(n) * unit.length
	}
	if *d > maxDuration {
		return misspelt[Duration](raw)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() (text string) {
	if d == 0 {
		return "0s"
	}
	for _, unit := range durationUnits {
		if d >= unit.length {
			text, d = text+strconv.FormatInt(int64(d/unit.length), 10)+unit.name, d%unit.length
		}
	}
	return text
}

// A Text is a number as it was written, in quotes or not.
type Text string

func (*Text) spelling() string { return `a number, such as "2000"` }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Text) UnmarshalJSON(raw []byte) error {
	if json.Unmarshal(raw, (*string)(t)) != nil && json.Unmarshal(raw, (*json.Number)(t)) != nil {
		return misspelt[Text](raw)
	}
	return nil
}

// A Top is a rank, or a share of the rows.
type Top struct{ rank, share int64 }

const (
	shareDecimals = 6
	wholeShare    = 100e6
)

func (*Top) spelling() string {
	return `a rank from 1, such as 100, or a share above 0% and up to 100%, such as "0.5%"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Top) UnmarshalJSON(raw []byte) error {
	var text Text
	err := text.UnmarshalJSON(raw)
	if percent, ok := strings.CutSuffix(string(text), "%"); ok {
		t.share, err = number.ParseScaled([]byte(percent), shareDecimals)
	} else if err == nil {
		t.rank, err = number.ParseScaled([]byte(text), 0)
	}
	if err != nil || t.rank+t.share <= 0 || t.share > wholeShare {
		return misspelt[Top](raw)
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (t Top) MarshalJSON() ([]byte, error) {
	if t.share == 0 {
		return json.Marshal(t.rank)
	}
	return json.Marshal(strconv.FormatFloat(float64(t.share)/(wholeShare/100), 'f', -1, 64) + "%")
}

// of returns the last rank that is in the top of that many rows.
func (t *Top) of(rows int) int {
	return int(min(t.rank+(int64(rows)*t.share+wholeShare-1)/wholeShare, math.MaxInt32))
}
