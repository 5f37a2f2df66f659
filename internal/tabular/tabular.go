// Package tabular writes standings as CSV or JSON Lines, and reads scores from
// such files as people save them. It opens no file and knows no server.
package tabular

// The formats of a file.
const (
	CSV       = "csv"
	JSONLines = "jsonl"
)
