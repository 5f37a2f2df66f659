package tabular

import (
	"strings"
	"testing"
)

func TestWritesStandings(t *testing.T) {
	rows := [][][]byte{
		{[]byte("1"), []byte("ann"), []byte("9007199254740993,-0.50"), []byte("KR")},
		{[]byte("2"), []byte("=1+1"), []byte("5,inf"), nil},
		{[]byte("3"), []byte(` "é";`), []byte("4,0.00"), []byte("'@x")},
		{[]byte("4"), nil, []byte("3,0.00"), []byte("'x")},
	}
	for format, want := range map[string]string{
		CSV: `rank,member,points,'+/-,country
1,ann,9007199254740993,-0.50,KR
2,'=1+1,5,inf,
3," ""é"";",4,0.00,''@x
4,,3,0.00,'x
`,
		JSONLines: `{"rank":1,"member":"ann","points":9007199254740993,"+/-":-0.50,"country":"KR"}
{"rank":2,"member":"=1+1","points":5,"+/-":"inf","country":null}
{"rank":3,"member":" \"é\";","points":4,"+/-":0.00,"country":"'@x"}
{"rank":4,"member":null,"points":3,"+/-":0.00,"country":"'x"}
`,
	} {
		var got strings.Builder
		w, err := NewWriter(&got, format, Columns([]string{"points", "+/-"}, Column{Name: "country", Text: true}))
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range rows {
			if err := w.Write(AppendCells(nil, row)); err != nil {
				t.Fatal(err)
			}
		}
		if w.Write(rows[0]) == nil {
			t.Error("a row with too few cells was written")
		}
		if err := w.Flush(); err != nil || got.String() != want {
			t.Errorf("%s: %v\n%s\nwant\n%s", format, err, &got, want)
		}
	}
}
