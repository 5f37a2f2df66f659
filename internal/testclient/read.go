package testclient

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// readReply accepts one spelling of each reply, so that equal Replies mean equal bytes.
func readReply(in *bufio.Reader) (Reply, error) {
	line, err := in.ReadString('\n')
	if err != nil {
		if line != "" {
			err = cutShort(err)
		}
		return Reply{}, err
	}
	text, ok := strings.CutSuffix(line[1:], "\r\n")
	if !ok {
		return Reply{}, fmt.Errorf("reply %q does not end in CRLF", line)
	}

	kind := Kind(line[0])
	switch kind {
	case Status, Error, Integer, Double, Boolean, BigNumber, Null:
		return Reply{Kind: kind, Nil: kind == Null, Text: text}, nil
	}
	if text == "-1" && (kind == Bulk || kind == Array) {
		return Reply{Kind: kind, Nil: true}, nil
	}
	length, err := strconv.Atoi(text)
	switch {
	case !kind.isBulk() && !kind.isAggregate():
		return Reply{}, fmt.Errorf("reply %q is of no known kind", line)
	case err != nil || length < 0 || strconv.Itoa(length) != text:
		return Reply{}, fmt.Errorf("reply %q has a bad length", line)
	case kind.isBulk():
		return readBulk(in, kind, length)
	case kind == Map:
		return readItems(in, kind, 2*length)
	default:
		return readItems(in, kind, length)
	}
}

func readBulk(in *bufio.Reader, kind Kind, length int) (Reply, error) {
	body := make([]byte, length+2)
	if _, err := io.ReadFull(in, body); err != nil {
		return Reply{}, cutShort(err)
	}
	if end := string(body[length:]); end != "\r\n" {
		return Reply{}, fmt.Errorf("a string of %d bytes ends in %q, not CRLF", length, end)
	}
	return Reply{Kind: kind, Text: string(body[:length])}, nil
}

func readItems(in *bufio.Reader, kind Kind, count int) (Reply, error) {
	reply := Reply{Kind: kind}
	for range count {
		item, err := readReply(in)
		if err != nil {
			return Reply{}, cutShort(err)
		}
		reply.Items = append(reply.Items, item)
	}
	return reply, nil
}

// cutShort keeps half a reply from passing for a clean hang-up.
func cutShort(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}
