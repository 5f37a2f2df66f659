package tabular

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
)

var today = time.Date(2027, time.January, 2, 12, 0, 0, 0, time.UTC).UnixMilli()

// readAll checks a file and reads it, as an import does. The member is in "name" and the score in "pts", unless the options say.
func readAll(file string, o Options) (*Table, [][]string, error) {
	if o.Latest = today; o.Member == "" {
		o.Member = "name"
	}
	if o.Scores == nil {
		o.Scores = []string{"pts"}
	}
	table, err := Check(func() io.Reader { return strings.NewReader(file) }, o)
	if err != nil {
		return nil, nil, err
	}
	var rows [][]string
	err = table.Each(iotest.HalfReader(strings.NewReader(file)), func(row *Row) error {
		var values []string
		for _, value := range row.Values {
			values = append(values, string(value))
		}
		rows = append(rows, values)
		return nil
	})
	if err != nil || len(rows) != table.Rows {
		panic(fmt.Sprintf("checked %d rows of %q, and then read %d: %v", table.Rows, file, len(rows), err))
	}
	return table, rows, nil
}

// wantRead compares a file's rows, or with a ! some of its error.
func wantRead(t *testing.T, file string, o Options, want string) {
	t.Helper()
	_, rows, err := readAll(file, o)
	if reason, refused := strings.CutPrefix(want, "!"); refused && (err == nil || !strings.Contains(err.Error(), reason)) {
		t.Errorf("%.200q gave %v, %v; want an error with %q", file, rows, err, reason)
	} else if !refused && (err != nil || fmt.Sprint(rows) != want) {
		t.Errorf("%.200q gave %v, %v; want %s", file, rows, err, want)
	}
}

func TestOneTableSavedInManyWays(t *testing.T) {
	utf16 := func(order unicode.Endianness) string {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String("name\tpts\r\nZoë B\t1234.5\r\nbo\t-7\r\n")
		return text
	}
	for _, file := range []string{
		"name,pts\nZoë B,1234.5\nbo,-7",
		"name,pts\r\nZoë B,1234.5\r\nbo,-7\r\n",
		"name,pts\rZoë B,1234.5\rbo,-7\r",
		"\ufeffname;pts\nZoë B;1234,5\nbo;-7\n",
		"name;pts\nZoë B;1.234,5\nbo;\u22127\n",
		"name|pts\nZoë B|1\u202f234,5\nbo|-7\n",
		"name;pts\nZoë B;1’234.5\nbo;-7\n",
		"name, pts\n\"Zoë B\", \"1,234.5\" \n bo , -7\n",
		"sep=;\r\nname;pts\r\nZoë B;1\u00a0234,5\r\nbo;-7\r\n",
		"\"Best\" players; 2026,,\n\nname,of the club\n Pts ,x, NAME\n1234.5,,Zoë B\n,,\n  \n-7,,bo\n,,\n",
		"name,pts,note\nZoe\u0308\u00a0B\x00,1234.5,\"a \"\"b\"\",\nc\"\nbo,-7\ncy,,x\n",
		"name,pts\nZoë B,1234.5,\nbo,-7,\n",
		utf16(unicode.LittleEndian), utf16(unicode.BigEndian),
		`{"name":"Zo\u00eb B","pts":1234.5}` + "\n\n" + `{"x":[1],"PTS":"-7","Name":"bo"}` + "\r\n" + `{"name":"cy","pts":null}`,
	} {
		wantRead(t, file, Options{}, "[[Zoë B 1234.5] [bo -7]]")
	}
}

func TestFilesThatNeedFlagsOrMending(t *testing.T) {
	for _, c := range []struct {
		file string
		o    Options
		want string
	}{
		{"", Options{}, "!empty"},
		{"title\nname,points\nann,1\n", Options{}, `!no column is named "pts"; line 2 has ["name" "points"]`},
		{"name,pts,pts\nann,1,2\n", Options{}, "!columns 2 and 3"},
		{"name,PTS,pts\nann,1,2\n", Options{}, "[[ann 2]]"},
		{"name,pts\nann,1,234\n", Options{}, "!line 2: the row has 3 cells"},
		{"name,pts,\nann,1,234\n", Options{}, "!line 2: the row has 3 cells"},
		{"name,pts,note\nbo,5,\nann,1,234,\n", Options{}, "!line 3: the row has 4 cells"},
		{"name,pts\nann,1\nbo;2\n", Options{}, `!line 3: the row ends before the column "pts"`},
		{"name,pts\r\"a\rb\r\nc\",1\rbo,n/a\r,3\r", Options{}, "!line 5, column \"pts\": \"n/a\" is not a number"},
		{"name,pts\nann,1\n,3\n", Options{}, `!line 3, column "name"`},
		{"name,pts\n\"ann,1\nbo,2\n", Options{}, "!line 2: a quote is never closed"},
		{"name,pts\n\"Babe\" Ruth,1\n", Options{}, "!line 2: text follows a closing quote"},
		{"name,pts\n\"ann" + strings.Repeat("x,1\n", maxRecordBytes/4), Options{}, "!line 2: the row is longer than 1 MiB"},
		{"name,pts\n" + strings.Repeat("a,x\n", maxFaultsShown+3), Options{}, "!and 3 more"},
		{"name,pts\n" + strings.Repeat("a", maxNameBytes) + ",1", Options{}, "[[" + strings.Repeat("a", maxNameBytes) + " 1]]"},
		{"name,pts\n" + strings.Repeat("a", maxNameBytes+1) + ",1", Options{}, "!at most 1024"},
		{"name,pts\nann,1\nTotal,1\n", Options{}, "!out with --lines 2-2"},
		{"name,pts\nann,1\nTotal,1\n", Options{LastLine: 2}, "[[ann 1]]"},
		{"name,pts\nann,1\nTotal,1\n", Options{FirstLine: 3, LastLine: 3}, "[[Total 1]]"},
		{"ann,1\nbo,2\n", Options{}, "!--no-header"},
		{"ann,1\nbo,2\n", Options{NoHeader: true, Member: "1", Scores: []string{"2"}}, "[[ann 1] [bo 2]]"},
		{"ann;1,5\n", Options{NoHeader: true, Member: "1", Scores: []string{"2"}}, "!--separator"},
		{"ann;1,5\n", Options{NoHeader: true, Member: "1", Scores: []string{"2"}, Separator: ';'}, "[[ann 1.5]]"},
		{"name,pts\nann,1\nZo\xeb,2\n", Options{}, "!line 3: the bytes are not valid text; name the file's encoding, such as --encoding"},
		{"name,pts\nZo\xeb,2\n", Options{Encoding: "windows-1252"}, "[[Zoë 2]]"},
		{"name,pts\nZo\xeb,2\n", Options{Verbatim: true}, "[[Zo\xeb 2]]"},
		{"name,pts\n\x81,2\n", Options{Encoding: "shift_jis"}, "!--encoding"},
		{"n\x00a\x00m\x00e\x00,\x00p\x00t\x00s\x00\n\x00a\x00", Options{}, "!--encoding"},
		{"name,pts\n", Options{Encoding: "klingon"}, "!is not known"},
		{`[{"name":"ann","pts":1}]`, Options{}, "!JSON Lines"},
		{`{"name":"ann","points":1}`, Options{}, `!no line has the key "pts"`},
		{`{"name":"ann","pts":1}` + "\n" + `{"name":"bo","pts":`, Options{}, "!line 2: the line is not one whole JSON object"},
		{`{"name":"\ud800","pts":1}`, Options{}, "!no character"},
		{`{"name":76561197960287931,"pts":9007199254740993}` + "\n" + `{"name":" b","pts":1.234}`, Options{Verbatim: true}, "[[76561197960287931 9007199254740993] [ b 1.234]]"},
		{"name,pts,b,m,c\nann,1,2,'=x,KR\nbo,1,,,\n", Options{Scores: []string{"pts", "b"}, Meta: "m", Segments: []string{"c"}}, "[[ann 1,2 =x KR]]"},
	} {
		wantRead(t, c.file, c.o, c.want)
	}
}

func TestSaysWhatItTookToBeSo(t *testing.T) {
	for file, want := range map[string]string{
		"name,pts\nann,1\nbo,2\nann,3":                 "",
		"name,pts\nann,1\nbo,2\nＡnn.,3":                `line 4, column "name": "Ａnn." and "ann" count as two`,
		`{"name":"ann ","pts":1}`:                      "--verbatim",
		"name,pts\n7.65612E+16,1":                      "rounded long ids",
		"name,pts\n\"ann,1\nbo\",2":                    "stray quote",
		"rank,member,pts,name\n1,a,1.234,a\n2,b,950,b": "--decimal-mark comma",
		"rank,member,pts,name\n1,a,1.200,a\n2,b,950,b": "as 1200 (--decimal-mark comma)",
		"name,pts\nann,1:23.4":                         "seconds, here 83.4",
		"rank,member,pts,name\n1,a,1,ann\n2,b,1,Ann":   "",
		"name,pts\nann,1\nSubtotal,1\nbo,2":            `line 3, column "name": "Subtotal" is taken for a member`,
		"rank,name,pts\n1,a,5\n2,b,9\n3,c,1":           `ranks do not follow "pts"`,
	} {
		if table, _, err := readAll(file, Options{}); err != nil || !strings.Contains(fmt.Sprint(table.Notes), want) || (want == "") != (table.Notes == nil) {
			t.Errorf("%q gave %+v, %v; want a note with %q", file, table, err, want)
		}
	}
}

// column makes a file with semicolons of values that are split by bars, and what its rows should be.
func column(header, before, values, want string) (file, rows string) {
	file = header + "\n" + before + strings.ReplaceAll(values, "|", "\n"+before)
	if want[0] != '!' {
		want = "[[" + strings.ReplaceAll(before, ";", " ") + strings.ReplaceAll(want, "|", "] ["+strings.ReplaceAll(before, ";", " ")) + "]]"
	}
	return file, want
}

func TestNumbers(t *testing.T) {
	for _, c := range [][3]string{ // values, --decimal-mark, want
		{"1,234", "", "!as 1234 (--decimal-mark point) or as 1.234 (--decimal-mark comma)"},
		{"1.234|5", "", "!--decimal-mark"},
		{"1,234", "point", "1234"},
		{"1,234", "comma", "1.234"},
		{"1,234|5|2,5", "", "1.234|5|2.5"},
		{"1,234|1,234,567", "", "1234|1234567"},
		{"1.234|0,123", "", "1234|0.123"},
		{"1,234|1234,567", "", "1.234|1234.567"},
		{"59,123|1:00,456", "", "59.123|60.456"},
		{"1,5|2.5", "", "!line 3, column \"pts\": \"2.5\" needs --decimal-mark point, which line 2 rules out"},
		{"2.5", "comma", "!does not fit --decimal-mark comma"},
		{"12,34,567.5|1 234|1'234'567|+5|.5|1.5E+3|１２．５", "", "1234567.5|1234|1234567|5|0.5|1.5e+3|12.5"},
		{"1:23.456|1:02:03|90:00|0:05.10", "", "83.456|3723|5400|5.10"},
	} {
		file, want := column("name;pts", "a;", c[0], c[2])
		wantRead(t, file, Options{DecimalMark: c[1]}, want)
	}
	for bad := range strings.SplitSeq("NaN|inf|-|.|1e|e5|1e99999|0x10|1_000|5%|$5|(5)|5-|--5|1-1|1 2|12 34|1,23,45|1,2,3|1.2.3|1,234,56|1 234'567|1234 567|1:60|1:5|1:23:456|+1:23|1:61:00", "|") {
		wantRead(t, "name;pts\na;"+bad, Options{}, "!is not a number")
	}
	wantRead(t, "name,pts\na,\"1,234\"", Options{}, "!--decimal-mark")
	if table, rows, err := readAll("name,pts\na,83.120", Options{}); err != nil || rows[0][1] != "83.120" || !strings.Contains(fmt.Sprint(table.Notes), "--decimal-mark comma") {
		t.Errorf("a point among commas gave %v, %v; want it read as the decimal mark, with a note", rows, err)
	}
}

func TestWhatANewBoardNeeds(t *testing.T) {
	for values, want := range map[string]Field{
		"1|-9223372036854775808":      {},
		"12.0|5.00":                   {},
		"1.50|2":                      {Decimals: 2},
		"1.5e-3|1200e-2":              {Decimals: 4},
		"1:23.000":                    {Decimals: 3, Laps: true},
		"0.5000000000000":             {Decimals: 9},
		"922337203685477580|0.500":    {Decimals: 1},
		"0.30000000000000004":         {Float: true},
		"1e20":                        {Float: true},
		"0.123456789|100000000000000": {Float: true},
	} {
		file, _ := column("name;pts", "a;", values, "!")
		if table, _, err := readAll(file, Options{}); err != nil || table.Fields[0] != want {
			t.Errorf("%s needs %+v, %v; want %+v", values, table, err, want)
		}
	}
	for _, values := range []string{"9223372036854775808", "9007199254740993|0.0001", "1e999", "1e-999"} {
		file, want := column("name;pts", "a;", values, "!more digits than a board can hold")
		wantRead(t, file, Options{}, want)
	}
}

func TestDates(t *testing.T) {
	for spelling := range strings.SplitSeq("2026-03-25|2026/3/25|20260325|25/03/2026|3/25/2026|25.03.2026|25 Mar 2026|25-MAR-26|March 25th, 2026|"+
		"Wed Mar 25 2026|2026年3月25日|2026. 3. 25.|1774396800|1774396800000|2026-03-25 00:00|3/25/26 12:00 AM|2026-03-25T09:00:00+09:00|"+
		"2026-03-24 19:00:00-05|Wed, 25 Mar 2026 00:00:00 GMT|Wed Mar 25 00:00:00 UTC 2026|Mar 24, 2026 at 11 pm -0100|2026-03-25 00:00:00 +0000 UTC|Wed Mar 25 2026 09:00:00 GMT+0900 (Japan Standard Time)", "|") {
		wantRead(t, "name;pts;at\na;1;"+spelling, Options{At: "at"}, "[[a 1 2026-03-25T00:00:00Z]]")
	}
	newYork, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		values string
		o      Options
		want   string
	}{
		{"03/04/2026", Options{}, "!as 2026-04-03T00:00:00Z (--dates dmy) or as 2026-03-04T00:00:00Z (--dates mdy)"},
		{"03/04/2026", Options{Dates: "mdy"}, "2026-03-04T00:00:00Z"},
		{"03/04/2026|3/13/2026", Options{}, "2026-03-04T00:00:00Z|2026-03-13T00:00:00Z"},
		{"04/04/2026", Options{}, "2026-04-04T00:00:00Z"},
		{"13/04/2026|04/13/2026", Options{}, "!which line 2 rules out"},
		{"25/03/26", Options{}, "!--dates ymd"},
		{"25/03/26|31/03/26", Options{}, "2026-03-25T00:00:00Z|2026-03-31T00:00:00Z"},
		{"46106.5", Options{}, "!--dates excel1904"},
		{"46106.5|46106", Options{Dates: "excel"}, "2026-03-25T12:00:00Z|2026-03-25T00:00:00Z"},
		{"1884|2026-03|March 2026", Options{}, "1884-01-01T00:00:00Z|2026-03-01T00:00:00Z|2026-03-01T00:00:00Z"},
		{"2026-07-01 1:02:03,45 pm|2026-07-01 12:00Z", Options{Zone: newYork}, "2026-07-01T17:02:03.450Z|2026-07-01T12:00:00Z"},
		{"2026-11-01 01:30|2026-03-08 02:30", Options{Zone: newYork}, "2026-11-01T05:30:00Z|2026-03-08T07:00:00Z"},
		{"2026-07-01|2026-07-01 00:00", Options{DayStart: 4 * time.Hour}, "2026-07-01T04:00:00Z|2026-07-01T00:00:00Z"},
		{"2027-01-03", Options{}, "!ahead of the server's clock"},
		{" ", Options{}, "!no time"},
	} {
		file, want := column("name;pts;at", "a;1;", c.values, c.want)
		c.o.At = "at"
		wantRead(t, file, c.o, want)
	}
	for bad := range strings.SplitSeq("2026-02-30|2026-13-01|31/31/2026|2026-03-25 24:00|2026-03-25 13:00 pm|2026-03-25 10:00 EST|Mon Mar 25 2026|25 Mar|3/25|2011-12|12:30|7|yesterday|2026-03-25 15:04-17:00|202603251504|260325150405|20260325150405|2026-03-25 15:04 (JST)|2026-03-25 3 pm (UTC+9)", "|") {
		wantRead(t, "name;pts;at\na;1;"+bad, Options{At: "at"}, "!is not a time")
	}
}

func TestTokenFollowsBytesAndMeaning(t *testing.T) {
	const file = "name;pts;other\nann;1,234;5\n"
	token := func(file string, o Options) string {
		table, _, err := readAll(file, o)
		if err != nil {
			t.Fatal(err)
		}
		return table.Token
	}
	first := token(file, Options{DecimalMark: "point"})
	if token(file, Options{DecimalMark: "point", Scores: []string{"PTS"}, Dates: "dmy", Encoding: "latin1"}) != first {
		t.Error("flags that change nothing changed the token")
	}
	for i, other := range []string{token(file, Options{DecimalMark: "comma"}), token(file, Options{Scores: []string{"other"}}), token(file+"\n", Options{DecimalMark: "point"})} {
		if other == first {
			t.Errorf("change %d left the token as it was", i)
		}
	}
}

// Every byte of a row gets its turn at the edge of the scanner's buffer.
func TestRowsAcrossTheBuffersEdge(t *testing.T) {
	const row = "\"a\"\"\r\nb\" ,5\r\n"
	for shift := range len(row) + 1 {
		head := "name,pts,x\r\nz,1,"
		file := head + strings.Repeat("x", maxRecordBytes-len(head)-shift-2) + "\r\n" + row
		wantRead(t, file, Options{}, "[[z 1] [a\"\r\nb 5]]")
		wantRead(t, file+"c,?", Options{}, "!line 5,")
	}
}

// readAll panics if the second reading differs from the check.
func FuzzCheck(f *testing.F) {
	for _, file := range []string{"name,pts,at\n\"a\"\"\",\"1,234.5\",3/25/26 1:00 pm\n", "sep=;\rname;pts;at\ra;1:23,4;46106\r", `{"name":"a","pts":1e3,"at":"25 Mar 2026"}`, "\xff\xfen\x00"} {
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		table, rows, err := readAll(file, Options{At: "at"})
		for _, row := range rows {
			if plain, ok := appendNumber(nil, []byte(row[1]), '.'); row[0] == "" || !ok || string(plain) != row[1] {
				t.Errorf("%q passed as a row of %+v, %v", row, table, err)
			}
		}
	})
}

func FuzzNamesComeBack(f *testing.F) {
	for _, name := range []string{"=1+1", "'=1", "''", " -", " a ", "a\r\nb", `"`, "e\u0301", "\ufffd", "\ufeff", "Total", "\x00", "\xff", "a;b\tc"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		binary := strings.ToValidUTF8(name, "") != name
		for _, format := range []string{CSV, JSONLines} {
			if name == "" || len(name) > maxNameBytes || binary && format == JSONLines {
				continue
			}
			var file bytes.Buffer
			w, _ := NewWriter(&file, format, Columns(nil))
			if w.Write([][]byte{[]byte("1"), []byte(name), []byte("1.000")}) != nil || w.Flush() != nil {
				t.Fatal("cannot write")
			}
			table, rows, err := readAll(file.String(), Options{Member: "member", Scores: []string{"score"}, Verbatim: binary})
			if err != nil || len(rows) != 1 || !slices.Equal(rows[0], []string{name, "1.000"}) || table.Fields[0].Decimals != 3 || table.Notes != nil {
				t.Errorf("%q came back as %q, %+v, %v", &file, rows, table, err)
			}
		}
	})
}
