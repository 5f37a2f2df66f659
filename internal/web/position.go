package web

import (
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

const positionHeader = "Laurel-Position"

// stamp gives an answer its position, unless it is the leader's and has one. All that it shows is durable by now.
func (c *call) stamp() {
	if header := c.Header(); header[positionHeader] == nil {
		position := c.server.config.Engine.Reached()
		// The client keeps the latest token, so a node that is behind must not hand it an earlier one.
		if given := c.request.Header[positionHeader]; given != nil {
			if had, err := strconv.ParseUint(given[0], 10, 64); err == nil {
				position = max(position, had)
			}
		}
		c.position[0] = strconv.FormatUint(position, 10)
		header[positionHeader] = c.position[:]
	}
}

// afterPosition goes on once this node has reached the position that the request names, if any.
func (c *call) afterPosition(next func() error) error {
	if given := c.request.Header[positionHeader]; given != nil && given[0] != "" {
		if _, err := c.do(say("LB.AFTER", given[0])); err != nil {
			c.share() // it tells nothing of any board
			return err
		}
	}
	return next()
}

func describePosition(op *huma.Operation, waits bool) {
	token := &huma.Schema{Type: huma.TypeString, Pattern: "^[0-9]+$"}
	for _, response := range op.Responses {
		if response.Headers == nil {
			response.Headers = map[string]*huma.Param{}
		}
		response.Headers[positionHeader] = &huma.Param{Schema: token, Description: "A token for all that this answer shows or has written"}
	}
	if waits {
		op.Parameters = append(op.Parameters, &huma.Param{
			Name: positionHeader, In: "header", Schema: token, Description: "From an earlier answer. The node first waits up to 5 s until it has that much",
		})
	}
}
