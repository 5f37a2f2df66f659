package tabular

import (
	"fmt"
	"strings"
	"testing"
)

func TestShiftedRows(t *testing.T) {
	for file, want := range map[string]string{
		"name,pts,note\nann,1,234,\nbo,900,":         "!line 2: the row has 4 cells",
		"name,pts,note\nann,12,5,\nbo,9,75,":         "!line 3: the row has 4 cells",
		"pts,name,note\n5,Smith, Ann,":               "!line 2: the row has 4 cells",
		"name,pts,note\nann,1,234\nbo,900":           "!line 3: the row has 2 cells and line 2 has 3",
		"name,pts,note\ncy,5,x\nbo,900\nann,1,234":   "!line 4: the row has 3 cells and line 3 has 2",
		"name,team,pts,level\nann,red,50,2\nbo,20,3": "!line 3: the row has 3 cells and line 2 has 4",
		"name;team;pts;level\nbo;20;3":               "!line 2: the row has 3 cells and line 1 has 4",
		"pts;name;note\n1;a;b;\n2;c;":                "!line 3: the row has 3 cells and line 2 has 4",
		"name,pts,note\nann,1,hi\nbo,2":              "[[ann 1] [bo 2]]",
		"name,pts,note\nann,1,hi,\nbo,2,,":           "[[ann 1] [bo 2]]",
		"name,level,pts\nann,7,1,\nbo,7,2,":          "[[ann 1] [bo 2]]",
		"name;pts;level\nann;1;7;\nbo;2;7;":          "[[ann 1] [bo 2]]",
		"name,level,pts,\nann,7,1\nbo,7,2":           "[[ann 1] [bo 2]]",
	} {
		wantRead(t, file, Options{}, want)
	}
	wantRead(t, "ann,1,234\nbo,900", Options{NoHeader: true, Member: "1", Scores: []string{"2"}}, "!line 2: the row has 2 cells and line 1 has 3")
	wantRead(t, "ann,red,5,2\nbo,20,3", Options{NoHeader: true, Member: "1", Scores: []string{"3"}}, "!line 2: the row has 3 cells and line 1 has 4")
}

func TestOnlyAWholeExportIsTrusted(t *testing.T) {
	o := Options{Member: "member"}
	for rows, want := range map[string]string{
		"1,ann,\"1.234\"\n2,bo,\"987,5\"":  "[[ann 1234] [bo 987.5]]",
		"1,ann,10\n2,bo,5\n,Total,15":      "!looks like totals",
		"1,ann,10\n2,bo,5\n3,Total,15":     "!looks like totals",
		"1,ann,10\n,,5":                    "!no member",
		"2,ann,10\n1,,5":                   "!no member",
		"1,ann,10\n2,ann\u00a0,5":          "[[ann 10] [ann 5]]",
		"1,ann,10\n2,\"ann\u00a0\",5":      "[[ann 10] [ann\u00a0 5]]",
		"1,Total,1e+21\n2,,-0.5\n2,a,-0.5": "[[Total 1e+21] [a -0.5]]",
	} {
		wantRead(t, "rank,member,pts\n"+rows, o, want)
	}
	const first = `{"rank":1,"member":"ann ","pts":2}` + "\n"
	wantRead(t, first+`{"rank":2,"member":null,"pts":1}`, o, "[[ann  2]]")
	wantRead(t, first+`{"member":null,"pts":1}`, o, "!no member")
}

func TestRanksSettleOrders(t *testing.T) {
	for file, want := range map[string]string{
		"rank,name,pts,b\n1,a,5,1\n2,b,6,9":                                                  "asc,",
		"name,pts,b,Rank\na,5,1,3rd\nb,6,9,2nd\nc,6,2,1st":                                   "desc,asc",
		"rank,name,pts,b\n1,a,9007199254740992,2\n2,b,9007199254740993,1":                    "asc,",
		"rank,name,pts,b\n1,a,5,1\n1,b,6,1":                                                  ",",
		"rank,name,pts,b\n1,a,5,1\n2,b,6,1\n3,c,4,1\n4,d,4,2":                                ",",
		"name,pts,b\na,5,1\nb,6,9":                                                           ",",
		`{"rank":1,"name":"a","pts":5,"b":2}` + "\n" + `{"rank":2,"name":"b","pts":5,"b":1}`: ",desc",
	} {
		if table, _, err := readAll(file, Options{Scores: []string{"pts", "b"}}); err != nil || strings.Join(table.Orders, ",") != want {
			t.Errorf("%q gave %+v, %v; want the orders %s", file, table, err, want)
		}
	}
}

func TestTotalsAboveAndBelow(t *testing.T) {
	const below, above = "name,pts\nann,10\nbo,5\nTotal,15\nAverage,7.5", "name,pts\nTotal,15\nann,10\nbo,5"
	wantRead(t, below, Options{}, "!out with --lines 2-3, or take every row with --lines 2-5")
	wantRead(t, below, Options{FirstLine: 2, LastLine: 3}, "[[ann 10] [bo 5]]")
	wantRead(t, above, Options{}, `!line 2, column "name": the row looks like totals; leave such rows out with --lines 3-4`)
	wantRead(t, above, Options{FirstLine: 1, LastLine: 4}, "!looks like totals")
	wantRead(t, above, Options{FirstLine: 2, LastLine: 4}, "[[Total 15] [ann 10] [bo 5]]")
}

func TestColumnsOfOneNameComeBack(t *testing.T) {
	fields := []string{"member", "rank", "score:rank", "time"}
	for _, format := range []string{CSV, JSONLines} {
		var file strings.Builder
		w, _ := NewWriter(&file, format, Columns(fields, Column{"time", true}, Column{"member", true}))
		cells := AppendCells(nil, [][]byte{[]byte("1"), []byte("ann"), []byte("5,6,7,2020"), []byte("2026-03-25T00:00:00Z"), []byte("KR")})
		if w.Write(cells) != nil || w.Flush() != nil {
			t.Fatal("cannot write")
		}
		wantRead(t, file.String(), Options{Member: "member", Scores: fields, At: "time", Segments: []string{"member"}}, "[[ann 5,6,7,2020 2026-03-25T00:00:00Z KR]]")
	}
	if got := fmt.Sprint(Columns([]string{"rank", "time"}, Column{Name: "time"})[2:]); got != "[{score:rank false} {time false} {with:time false}]" {
		t.Errorf("the columns are %s", got)
	}
}
