package web

import "strings"

// A shortcut takes the plainest requests of a hot route past the mux and huma,
// which would spend time on patterns, and on parameters that are not there.
type shortcut struct {
	method, action string
	serve          func(*call, OnBoard)
}

func (s *Server) addShortcut(method, path string, serve func(*call, OnBoard)) {
	_, action := splitBoardPath(path)
	s.shortcuts = append(s.shortcuts, shortcut{method, action, serve})
}

func splitBoardPath(path string) (board, action string) {
	if rest, ok := strings.CutPrefix(path, "/v1/boards/"); ok {
		board, action, _ = strings.Cut(rest, "/")
	}
	return board, action
}

// takeShortcut serves a request, if there is one for it.
func (c *call) takeShortcut() bool {
	board, action := splitBoardPath(c.request.URL.Path)
	for _, s := range c.server.shortcuts {
		if s.action == action && s.method == c.request.Method && c.request.URL.RawQuery == "" {
			s.serve(c, OnBoard{Board: name(unescape(board))})
			return true
		}
	}
	return false
}
