package script

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

const (
	// The rewriter and the compiler recurse, and the compiler takes time in the square of the depth.
	maxSyntaxDepth = 5000
	// The compiler finds each constant by a search of those before it, and cannot be stopped.
	maxConstantSearch = 500_000_000
)

// A rewriter changes a syntax tree into one that gopher-lua compiles and runs
// as Lua 5.1 would the original. This file has its statements.
type rewriter struct {
	chunk *chunk

	// A tree cannot hold a Go function, so it holds a string that no script
	// could guess, and link puts the function in its place among the constants.
	secret    string
	standIns  map[*lua.LFunction]string
	functions map[lua.LValue]*lua.LFunction

	locals   []string         // in scope, innermost last
	levels   map[string][]int // for each name in scope, the levels of the functions that declare it
	level    int              // how many functions enclose this point
	closures int              // how many have been seen

	depth     int
	constants map[string]bool
	search    int
}

func newRewriter(ch *chunk) *rewriter {
	return &rewriter{
		chunk:     ch,
		secret:    rand.Text(),
		standIns:  map[*lua.LFunction]string{},
		functions: map[lua.LValue]*lua.LFunction{},
		levels:    map[string][]int{},
		constants: map[string]bool{},
	}
}

func (w *rewriter) standIn(f *lua.LFunction) ast.Expr {
	if w.standIns[f] == "" {
		w.standIns[f] = w.secret + strconv.Itoa(len(w.functions))
		w.functions[lua.LString(w.standIns[f])] = f
	}
	w.countConstant(w.standIns[f], 1)
	return &ast.StringExpr{Value: w.standIns[f]}
}

func (w *rewriter) link(f *lua.FunctionProto, chunk *lua.LUserData) {
	for i, constant := range f.Constants {
		if function := w.functions[constant]; function != nil {
			f.Constants[i] = function
		}
	}
	f.Constants = append(f.Constants, chunk)
	// What the rewriter added has no line, and a script can be stopped there too.
	line := max(f.LineDefined, 1)
	for i, own := range f.DbgSourcePositions {
		line = cmp.Or(own, line)
		f.DbgSourcePositions[i] = line
	}
	for _, inner := range f.FunctionPrototypes {
		w.link(inner, chunk)
	}
}

func (w *rewriter) countConstant(text string, line int) {
	w.constants[text] = true
	if w.search += len(w.constants); w.search > maxConstantSearch {
		panic(syntaxError{line, "constant table overflow"})
	}
}

func (w *rewriter) descend(line int) {
	if w.depth++; w.depth > maxSyntaxDepth {
		panic(syntaxError{line, "chunk has too many syntax levels"})
	}
}

func (w *rewriter) ascend() { w.depth-- }

func (w *rewriter) declare(names ...string) {
	w.locals = append(w.locals, names...)
	for _, name := range names {
		w.levels[name] = append(w.levels[name], w.level)
	}
}

// forget takes all but the first n locals out of scope.
func (w *rewriter) forget(n int) {
	for _, name := range w.locals[n:] {
		w.levels[name] = w.levels[name][:len(w.levels[name])-1]
	}
	w.locals = w.locals[:n]
}

// main makes KEYS and ARGV locals, so that every run can share one table of
// globals. It does not declare them, and so goes on treating them as globals.
func (w *rewriter) main(body []ast.Stmt) []ast.Stmt {
	inputs := &ast.LocalAssignStmt{Names: []string{"KEYS", "ARGV"}, Exprs: []ast.Expr{&ast.FuncCallExpr{Func: w.standIn(opInputs)}}}
	return append([]ast.Stmt{inputs}, w.block(body)...)
}

func (w *rewriter) block(body []ast.Stmt, names ...string) []ast.Stmt {
	defer w.forget(len(w.locals))
	w.declare(names...)
	return w.statements(body)
}

func (w *rewriter) statements(body []ast.Stmt) []ast.Stmt {
	for i, s := range body {
		body[i] = w.statement(s)
	}
	return body
}

func (w *rewriter) statement(s ast.Stmt) ast.Stmt {
	w.descend(s.Line())
	defer w.ascend()
	switch s := s.(type) {
	case *ast.AssignStmt:
		return w.assignment(s.Lhs, s.Rhs)
	case *ast.FuncDefStmt:
		return w.definition(s)
	case *ast.LocalAssignStmt:
		w.declaration(s)
	case *ast.FuncCallStmt:
		s.Expr = w.expr(s.Expr)
	case *ast.ReturnStmt:
		w.exprs(s.Exprs)
	case *ast.DoBlockStmt:
		w.block(s.Stmts)
	case *ast.IfStmt:
		s.Condition = w.expr(s.Condition)
		w.block(s.Then)
		w.block(s.Else)
	case *ast.WhileStmt:
		s.Condition = w.expr(s.Condition)
		s.Stmts = w.loop(s.Stmts, nil)
	case *ast.RepeatStmt:
		s.Stmts = w.loop(s.Stmts, &s.Condition)
	case *ast.NumberForStmt:
		s.Init, s.Limit, s.Step = w.bound(s.Init, "initial value"), w.bound(s.Limit, "limit"), w.bound(s.Step, "step")
		s.Stmts = w.loop(s.Stmts, nil, s.Name)
	case *ast.GenericForStmt:
		// The compiler fills in the iterator's three values rightly only from a single call.
		s.Exprs = []ast.Expr{&ast.FuncCallExpr{Func: w.standIn(opPass), Args: w.exprs(s.Exprs)}}
		s.SetLine(w.site(s.Line()))
		s.Stmts = w.loop(s.Stmts, nil, s.Names...)
	case *ast.GotoStmt:
		panic(syntaxError{s.Line(), "'=' expected near '" + s.Label + "'"})
	case *ast.LabelStmt:
		panic(syntaxError{s.Line(), "unexpected symbol near ':'"})
	}
	return s
}

func (w *rewriter) declaration(s *ast.LocalAssignStmt) {
	// Only a last line tells "local function f" from "local f = function".
	if s.LastLine() != 0 {
		w.declare(s.Names...)
		w.exprs(s.Exprs)
		return
	}
	w.exprs(s.Exprs)
	w.declare(s.Names...)
	if len(s.Exprs) == 1 && is[*ast.FunctionExpr](s.Exprs[0]) {
		s.Exprs = append(s.Exprs, &ast.NilExpr{}) // or the compiler would let the function see its own name
	}
}

func (w *rewriter) definition(s *ast.FuncDefStmt) ast.Stmt {
	target := s.Name.Func
	if target == nil {
		target = &ast.AttrGetExpr{Object: s.Name.Receiver, Key: &ast.StringExpr{Value: s.Name.Method}}
		s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
	}
	return w.assignment([]ast.Expr{at(s.Line(), target)}, []ast.Expr{s.Func})
}

// assignment works out every operand before it stores any. The compiler builds
// a value in its variable's own register, which ruins "a, b = b, a" and "a = f(a)".
func (w *rewriter) assignment(targets, values []ast.Expr) ast.Stmt {
	w.exprs(values)
	if len(targets) == 1 && len(values) == 1 &&
		(is[*ast.AttrGetExpr](targets[0]) || is[*ast.ArithmeticOpExpr](values[0])) {
		return w.store(targets[0], values[0], w.expr)
	}
	held := &ast.LocalAssignStmt{}
	newName := func() ast.Expr {
		held.Names = append(held.Names, "("+strconv.Itoa(len(held.Names))+")")
		return &ast.IdentExpr{Value: held.Names[len(held.Names)-1]}
	}
	hold := func(e ast.Expr) ast.Expr {
		held.Exprs = append(held.Exprs, w.expr(e))
		return newName()
	}
	results := make([]ast.IdentExpr, len(targets))
	stores := make([]ast.Stmt, len(targets))
	for i, target := range targets {
		stores[i] = w.store(target, &results[i], hold)
	}
	for i := range results {
		results[i] = *newName().(*ast.IdentExpr)
	}
	held.Exprs = append(held.Exprs, values...)
	slices.Reverse(stores) // as Lua does, which shows when a target comes twice
	return &ast.DoBlockStmt{Stmts: slices.Insert(stores, 0, ast.Stmt(held))}
}

// store assigns one value. It passes the target's table and key through operand.
func (w *rewriter) store(target, value ast.Expr, operand func(ast.Expr) ast.Expr) ast.Stmt {
	switch t := target.(type) {
	case *ast.IdentExpr:
		if w.variable(t).kind == "global" {
			return &ast.FuncCallStmt{Expr: w.operation(t.Line(), opReadOnly, value)}
		}
	case *ast.AttrGetExpr:
		t.SetLine(w.site(t.Line(), t.Object))
		// The compiler mistakes a constant in the table's place for a register.
		if !is[*ast.StringExpr](t.Key) || w.variable(t.Object).kind == "" {
			return &ast.FuncCallStmt{Expr: w.operation(t.Line(), opSet, operand(t.Object), operand(t.Key), value)}
		}
		t.Object, t.Key = operand(t.Object), w.expr(t.Key)
	default:
		panic(syntaxError{target.Line(), "syntax error near '='"})
	}
	return &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{value}}
}

// bound lets a string stand for a number at the head of a for loop.
func (w *rewriter) bound(e ast.Expr, role string) ast.Expr {
	if e == nil {
		return nil
	}
	if e = w.expr(e); is[*ast.NumberExpr](e) {
		return e
	}
	return w.operation(e.Line(), opBound, e, &ast.StringExpr{Value: role})
}

// loop rewrites a loop's body, and the condition after it, if there is one.
func (w *rewriter) loop(body []ast.Stmt, until *ast.Expr, names ...string) []ast.Stmt {
	defer w.forget(len(w.locals))
	w.declare(names...)
	closures := w.closures
	w.statements(body)
	if until != nil {
		*until = w.expr(*until)
	}
	// The compiler sends a jump astray if it leads back to another jump, so the body starts with something else.
	const name = "(loop)"
	head := []ast.Stmt{&ast.LocalAssignStmt{Names: []string{name}}}
	if w.closures > closures {
		// And break gives closures their own copies of the body's variables only if
		// the compiler has by then seen one capture an outermost variable. This one never runs.
		local := []ast.Expr{&ast.IdentExpr{Value: name}}
		capture := &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{&ast.ReturnStmt{Exprs: local}}}
		head = append(head, &ast.IfStmt{Condition: local[0], Then: []ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{capture}}}})
	}
	return append(head, body...)
}

func is[T any](v any) bool {
	_, ok := v.(T)
	return ok
}

func at(line int, e ast.Expr) ast.Expr {
	e.SetLine(line)
	return e
}
