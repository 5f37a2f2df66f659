package web

import (
	"net/http"
	"sync"

	"github.com/laurel/laurel/internal/board"
)

func (s *Server) addRoutes() {
	const (
		aBoard  = " /v1/boards/{board}"
		aMember = aBoard + "/members/{member}"
		tagged  = http.StatusNotModified
	)
	type op = operation
	s.api = s.newAPI()

	register(s, op{route: "GET /v1/boards", id: "listBoards", summary: "List boards and sorted sets by name", gives: Boards{}}, listBoards)
	register(s, op{route: "PUT" + aBoard, id: "createBoard", summary: "Create a board", takes: board.Definition{}, gives: Board{}, also: http.StatusCreated}, createBoard)
	register(s, op{route: "PATCH" + aBoard, id: "alterBoard", summary: "Alter a board's definition", takes: definitionPatch{}, gives: Board{}}, alterBoard)
	register(s, op{route: "GET" + aBoard, id: "describeBoard", summary: "Describe a board or a sorted set", gives: Board{}}, describeBoard)
	register(s, op{route: "DELETE" + aBoard, id: "deleteBoard", summary: "Delete a board or a sorted set"}, deleteBoard)

	register(s, op{route: "POST" + aBoard + "/scores", id: "submit", summary: "Submit a score, or an array of them", takes: submissions{}, gives: results{}, plain: plainSubmit}, submit)
	register(s, op{route: "PUT" + aMember, id: "correct", summary: "Correct a member's score", takes: Correction{}, gives: Result{}}, correct)
	register(s, op{route: "DELETE" + aMember, id: "remove", summary: "Remove a member from a period"}, remove)
	register(s, op{route: "POST" + aMember + "/move", id: "move", summary: "Move a member to another segment", gives: Change{}}, move)

	register(s, op{route: "GET" + aBoard + "/top", id: "top", summary: "Read a page of rows", audience: public, gives: List{}, also: tagged, plain: plainTop}, top)
	register(s, op{route: "GET" + aMember, id: "rank", summary: "Read a member's row", audience: public, gives: Standing{}, also: tagged}, rank)
	register(s, op{route: "GET" + aMember + "/around", id: "around", summary: "Read the rows around a member", audience: public, gives: List{}, also: tagged}, around)
	register(s, op{route: "POST" + aBoard + "/among", id: "among", summary: "Rank some members among themselves", reads: true, gives: List{}}, among)
	register(s, op{route: "GET" + aBoard + "/rankof", id: "rankOf", summary: "Find the rank that a score would have", gives: Rank{}}, rankOf)
	register(s, op{route: "GET" + aBoard + "/quantiles", id: "quantiles", summary: "Read the rows that cut a view into equal buckets", gives: List{}, also: tagged}, quantiles)
	register(s, op{route: "GET" + aBoard + "/segments/{dimension}", id: "segments", summary: "List a dimension's values", gives: Segments{}}, segments)
	register(s, op{route: "GET" + aBoard + "/periods", id: "periods", summary: "List the closed periods that have scores", gives: Periods{}}, periods)
	register(s, op{route: "GET" + aBoard + "/export", id: "export", summary: "Stream every row of a view", media: []string{csvType, linesType}}, export)
	register(s, op{route: "GET" + aBoard + "/events", id: "events", summary: "Follow the top: `top` events hold a List, `closed` ones a ClosedPeriod", audience: public, media: []string{eventsType}}, events)

	register(s, op{route: "POST" + aBoard + "/close", id: "close", summary: "End a manual period", gives: Change{}}, closePeriod)
	register(s, op{route: "POST" + aBoard + "/seal", id: "seal", summary: "Seal a closed period", gives: Change{}}, seal)
	register(s, op{route: "POST" + aBoard + "/load", id: "load", summary: "Set every member of a sorted set", gives: Loaded{}}, loadSet)
	register(s, op{route: "GET" + aBoard + "/hidden", id: "hidden", summary: "List the hidden members", gives: Hidden{}}, hidden)
	register(s, op{route: "PUT" + aBoard + "/hidden/{member}", id: "hide", summary: "Hide a member", gives: Change{}}, conceal("LB.HIDE"))
	register(s, op{route: "DELETE" + aBoard + "/hidden/{member}", id: "show", summary: "Show a hidden member again", gives: Change{}}, conceal("LB.SHOW"))
	register(s, op{route: "GET /v1/members/{member}", id: "disclose", summary: "Get all that the boards hold on a member", gives: object{}}, disclose)
	register(s, op{route: "DELETE /v1/members/{member}", id: "erase", summary: "Erase a member from every board", gives: Erased{}}, erase)

	register(s, op{route: "GET /v1/server", id: "server", summary: "Describe the server", gives: Status{}}, status)
	register(s, op{route: "GET /metrics", id: "metrics", summary: "Get metrics for Prometheus", media: []string{textType}}, s.metrics.serve)
	register(s, op{route: "GET /healthz", id: "health", summary: "Check that the process is up", audience: everyone, media: []string{textType}}, health)
	register(s, op{route: "GET /readyz", id: "ready", summary: "Check that the server serves reads", audience: everyone, media: []string{textType}}, ready)

	description := sync.OnceValues(s.api.OpenAPI().MarshalJSON)
	register(s, op{route: "GET /openapi.json", id: "openAPI", summary: "Get this description", audience: everyone, gives: object{}}, func(c *call, _ *struct{}) error {
		text, err := description()
		if err != nil {
			return problem(http.StatusInternalServerError, "the description cannot be written: %v", err)
		}
		return c.send(http.StatusOK, append(c.room(), text...))
	})
	s.handle("/v1/", (*call).noRoute)
	s.mux.Handle("/", s.console)
}
