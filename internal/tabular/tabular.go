// Package tabular writes standings as CSV or JSON Lines, and reads scores from
// such files as people save them. It opens no file, knows no server and reads no clock.
//
// Its errors name the flags of laurel import, which fill in Options.
package tabular

// The formats of a file.
const (
	CSV       = "csv"
	JSONLines = "jsonl"
)
