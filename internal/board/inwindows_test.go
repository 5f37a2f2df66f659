package board

import (
	"strconv"
	"testing"
)

func TestOnlyClosedPeriodsOfRollingWindowsAreInWindows(t *testing.T) {
	for windows, want := range map[string]int{`{}`: 0, `{"w":{"last":1}}`: 0, `{"w":{"last":3}}`: 2, `{"w":{"calendar":"all"}}`: 0} {
		def, err := Parse([]byte(`{"keep":"sum","period":{"every":"manual"},"windows":` + windows + `}`))
		if err != nil {
			t.Fatal(err)
		}
		m := &Moment{Now: 1, Patient: true}
		b := New(m, def)
		for period := 1; period <= 4; period++ {
			if err := b.Submit(m, &Submission{Member: []byte("ada"), Score: []byte("1")}, new(Result)); err != nil {
				t.Fatal(err)
			} else if _, err := b.Close(m, []byte(strconv.Itoa(period))); err != nil {
				t.Fatal(err)
			}
		}
		if got := len(b.InWindows()); got != want {
			t.Errorf("%s: %d periods, want %d", windows, got, want)
		}
		b.Discard()
	}
}
