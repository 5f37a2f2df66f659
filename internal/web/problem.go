package web

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/laurel/laurel/internal/board"
	"github.com/laurel/laurel/internal/command"
)

const problemType = "application/problem+json"

// A Problem is an error, as RFC 9457 has it.
type Problem struct {
	Title      string `json:"title"`
	Status     int    `json:"status"`
	Detail     string `json:"detail" doc:"The cause and the remedy"`
	Code       string `json:"code,omitempty" doc:"The first word of a command's error, such as CLOSED; UNKNOWN if a write may have been kept"`
	RetryAfter int64  `json:"retry_after,omitzero" doc:"Seconds, as in the Retry-After header"`
}

func (p *Problem) Error() string { return p.Detail }

func problem(status int, format string, a ...any) *Problem {
	p := &Problem{Title: http.StatusText(status), Status: status, Detail: strings.ToValidUTF8(fmt.Sprintf(format, a...), "\uFFFD")}
	if status == http.StatusServiceUnavailable || status == http.StatusTooManyRequests {
		p.RetryAfter = 1
	}
	return p
}

func coded(code string, p *Problem) *Problem {
	q := *p
	q.Code = code
	return &q
}

// codeUnknown tells a write that may have been kept from one that was refused.
const codeUnknown = "UNKNOWN"

func invalid(format string, a ...any) *Problem {
	return problem(http.StatusUnprocessableEntity, format, a...)
}

var (
	errStopping = coded(codeUnknown, problem(http.StatusServiceUnavailable,
		"the server is stopping or has ceased to lead, and a write may or may not have been kept; send it again with the same id"))
	errNoRoute  = problem(http.StatusNotFound, "there is no such route; see /openapi.json, and write a slash in a name as %%2F")
	errTooLarge = problem(http.StatusRequestEntityTooLarge, "a body may have at most 16 MiB; send it in parts")
)

// statuses has the status for each code of a command's error. Any other means that the request cannot work as it is.
var statuses = map[string]int{
	"NOAUTH": http.StatusUnauthorized, "NOPERM": http.StatusForbidden, "NOBOARD": http.StatusNotFound,
	"CLOSED": http.StatusConflict, "WRONGTYPE": http.StatusConflict, "RATELIMIT": http.StatusTooManyRequests,
	"OOM": http.StatusServiceUnavailable, "MISCONF": http.StatusServiceUnavailable, "BUSY": http.StatusServiceUnavailable,
	"READONLY": http.StatusServiceUnavailable, "LOADING": http.StatusServiceUnavailable, "MASTERDOWN": http.StatusServiceUnavailable,
	"BEHIND": http.StatusServiceUnavailable,
}

// problemOf returns an error as a problem. One that is none yet is a command's.
func problemOf(err error) *Problem {
	if p, ok := errors.AsType[*Problem](err); ok {
		return p
	}
	code, detail, _ := strings.Cut(err.Error(), " ")
	status := cmp.Or(statuses[code], http.StatusUnprocessableEntity)
	if strings.HasPrefix(detail, command.BoardExists) {
		status = http.StatusConflict
	}
	p := problem(status, "%s", detail)
	if p.Code = code; status == http.StatusTooManyRequests {
		var wait board.Duration // the error ends with it
		if wait.UnmarshalJSON([]byte(strconv.Quote(detail[strings.LastIndexByte(detail, ' ')+1:]))) == nil {
			p.RetryAfter = max(int64(wait+999)/1000, 1)
		}
	}
	return p
}

func isUnavailable(err error) bool {
	return err != nil && problemOf(err).Status == http.StatusServiceUnavailable
}

// restate gives huma's errors the shape of the others, with their causes in the detail.
func restate(_ huma.Context, _ string, v any) (any, error) {
	e, ok := v.(*huma.ErrorModel)
	if !ok {
		return v, nil
	} else if e.Status == http.StatusRequestEntityTooLarge {
		return errTooLarge, nil
	}
	const maxCauses = 5
	var causes []string
	for _, cause := range e.Errors[:min(len(e.Errors), maxCauses)] {
		causes = append(causes, strings.TrimPrefix(fmt.Sprintf("%.128s: %.256s", cause.Location, cause.Message), ": "))
	}
	return problem(e.Status, "%s", cmp.Or(strings.Join(causes, "; "), e.Detail)), nil
}
