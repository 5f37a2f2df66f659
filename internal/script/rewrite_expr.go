package script

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

const (
	// The compiler loses count of a longer list, which it stores fifty at a time.
	maxPlainList = 511 * 50
	// A call's arguments take registers, of which a function has 200.
	maxBuilderArgs = 16
)

func (w *rewriter) exprs(list []ast.Expr) []ast.Expr {
	for i, e := range list {
		list[i] = w.expr(e)
	}
	return list
}

func (w *rewriter) expr(e ast.Expr) ast.Expr {
	w.descend(e.Line())
	defer w.ascend()
	switch e := e.(type) {
	case *ast.IdentExpr:
		if w.variable(e).kind == "global" {
			w.countConstant(e.Value, e.Line())
		}
	case *ast.StringExpr:
		w.countConstant(e.Value, e.Line())
	case *ast.NumberExpr:
		f, ok := parseNumber(e.Value)
		if !ok {
			panic(syntaxError{e.Line(), "malformed number near '" + e.Value + "'"})
		}
		e.Value = strconv.FormatFloat(f, 'e', -1, 64) // the compiler reads 0010 as octal, and 1e999 as NaN
		w.countConstant(e.Value, e.Line())
	case *ast.AttrGetExpr:
		return w.index(e)
	case *ast.FuncCallExpr:
		w.call(e)
	case *ast.FunctionExpr:
		w.function(e)
	case *ast.TableExpr:
		return w.table(e)
	case *ast.StringConcatOpExpr:
		return w.concat(e)
	case *ast.ArithmeticOpExpr:
		e.SetLine(w.site(e.Line(), e.Lhs, e.Rhs))
		e.Lhs, e.Rhs = w.expr(e.Lhs), w.expr(e.Rhs)
		switch e.Operator {
		case "%":
			return w.operation(e.Line(), opModulo, e.Lhs, e.Rhs)
		case "^":
			return w.operation(e.Line(), opPower, e.Lhs, e.Rhs)
		}
	case *ast.UnaryMinusOpExpr:
		e.SetLine(w.site(e.Line(), e.Expr))
		e.Expr = w.expr(e.Expr)
	case *ast.UnaryLenOpExpr:
		return w.operation(w.site(e.Line(), e.Expr), opLength, w.expr(e.Expr))
	case *ast.UnaryNotOpExpr:
		e.Expr = w.tested(e.Expr)
	case *ast.RelationalOpExpr:
		e.Lhs, e.Rhs = w.expr(e.Lhs), w.expr(e.Rhs)
	case *ast.LogicalOpExpr:
		e.Lhs, e.Rhs = w.tested(e.Lhs), w.expr(e.Rhs)
	}
	return e
}

// tested hides a constant whose truth is tested. It would compile to a bare jump, which must not start a loop.
func (w *rewriter) tested(e ast.Expr) ast.Expr {
	if e = w.expr(e); is[ast.ConstExpr](e) {
		return w.operation(e.Line(), opPass, e)
	}
	return e
}

// site records an operation before its operands are rewritten, and returns the line to give it.
func (w *rewriter) site(line int, operands ...ast.Expr) int {
	s := site{line: w.chunk.site(line).line}
	for _, e := range operands {
		s.operands = append(s.operands, w.variable(e))
	}
	w.chunk.sites = append(w.chunk.sites, s)
	return -len(w.chunk.sites)
}

func (w *rewriter) variable(e ast.Expr) variable {
	switch e := e.(type) {
	case *ast.IdentExpr:
		switch levels := w.levels[e.Value]; {
		case len(levels) == 0:
			return variable{"global", e.Value}
		case levels[len(levels)-1] == w.level:
			return variable{"local", e.Value}
		}
		return variable{"upvalue", e.Value}
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok {
			return variable{"field", key.Value}
		}
		return variable{"field", "?"}
	}
	return variable{}
}

// operation calls one of the operators, with one value from each operand, for one result.
func (w *rewriter) operation(line int, op *lua.LFunction, operands ...ast.Expr) ast.Expr {
	return at(line, oneValueCall(at(line, w.standIn(op)), operands))
}

func oneValueCall(f ast.Expr, args []ast.Expr) *ast.FuncCallExpr {
	if len(args) > 0 {
		switch last := args[len(args)-1].(type) {
		case *ast.FuncCallExpr:
			last.AdjustRet = true
		case *ast.Comma3Expr:
			last.AdjustRet = true
		}
	}
	return &ast.FuncCallExpr{Func: f, Args: args, AdjustRet: true}
}

func hasManyValues(e ast.Expr) bool {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// index leaves to the interpreter only those keys that cannot be far ones.
func (w *rewriter) index(e *ast.AttrGetExpr) ast.Expr {
	e.SetLine(w.site(e.Line(), e.Object))
	literal, _ := e.Key.(*ast.NumberExpr)
	plain := is[*ast.StringExpr](e.Key) || literal != nil && literal.Value == "1"
	if e.Object, e.Key = w.expr(e.Object), w.expr(e.Key); plain {
		return e
	}
	return w.operation(e.Line(), opGet, e.Object, e.Key)
}

func (w *rewriter) call(e *ast.FuncCallExpr) {
	if e.Func == nil {
		e.SetLine(w.site(e.Line(), nil, e.Receiver))
		w.chunk.site(e.Line()).operands[0] = variable{"method", e.Method}
		w.countConstant(e.Method, e.Line())
		e.Receiver = w.expr(e.Receiver)
	} else {
		e.SetLine(w.site(e.Line(), e.Func))
		if f, ok := w.builtin(e.Func).(*lua.LFunction); ok {
			e.Func = at(e.Line(), w.standIn(f))
		} else {
			e.Func = w.expr(e.Func)
		}
	}
	w.exprs(e.Args)
}

// builtin looks up a name such as tonumber or redis.call. Those cannot change, so no run need do it.
func (w *rewriter) builtin(e ast.Expr) lua.LValue {
	switch e := e.(type) {
	case *ast.IdentExpr:
		if w.variable(e).kind == "global" {
			return globals.RawGetString(e.Value)
		}
	case *ast.AttrGetExpr:
		if key, ok := e.Key.(*ast.StringExpr); ok && is[*ast.IdentExpr](e.Object) {
			if library, ok := w.builtin(e.Object).(*lua.LTable); ok {
				return frozen[library].RawGetString(key.Value)
			}
		}
	}
	return lua.LNil
}

func (w *rewriter) function(e *ast.FunctionExpr) {
	names := e.ParList.Names
	if e.ParList.HasVargs {
		names = append(slices.Clip(names), "arg")
	}
	w.closures++
	w.level++
	w.block(e.Stmts, names...)
	w.level--
}

func (w *rewriter) concat(e *ast.StringConcatOpExpr) ast.Expr {
	var parts []ast.Expr
	for link := e; link != nil; link, _ = link.Rhs.(*ast.StringConcatOpExpr) {
		if parts = append(parts, link.Lhs); !is[*ast.StringConcatOpExpr](link.Rhs) {
			parts = append(parts, link.Rhs)
		}
	}
	return w.operation(w.site(e.Line(), parts...), opConcat, w.exprs(parts)...)
}

// table leaves plain records and lists to the compiler, which garbles some
// that mix the two. Others become calls of the form builder()(k, v, k, v)(k, v)().
func (w *rewriter) table(e *ast.TableExpr) ast.Expr {
	named, listed := 0, 0
	for _, field := range e.Fields {
		switch {
		case field.Key == nil:
			listed++
		case is[*ast.StringExpr](field.Key):
			named++
		}
		if field.Key != nil {
			field.Key = w.expr(field.Key)
		}
		field.Value = w.expr(field.Value)
	}
	if named == len(e.Fields) {
		return e
	}
	last := e.Fields[len(e.Fields)-1]
	open := last.Key == nil && hasManyValues(last.Value)
	startsBatch := listed > 1 && listed%lua.FieldsPerFlush == 1 // where many values would overwrite the batch before
	if listed == len(e.Fields) && listed <= maxPlainList && (!open || !startsBatch) {
		return e
	}

	var pairs []ast.Expr
	position := 0
	for _, field := range e.Fields {
		if field.Key == nil {
			position++
			field.Key = w.expr(&ast.NumberExpr{Value: strconv.Itoa(position)})
		}
		pairs = append(pairs, field.Key, field.Value)
	}
	if open {
		pairs = pairs[:len(pairs)-2]
	}
	built := w.operation(e.Line(), opBuilder)
	for args := range slices.Chunk(pairs, maxBuilderArgs) {
		built = at(e.Line(), oneValueCall(built, args))
	}
	if open {
		rest := &ast.FuncCallExpr{Func: w.standIn(opNumbered), Args: []ast.Expr{last.Key, last.Value}}
		built = at(e.Line(), &ast.FuncCallExpr{Func: built, Args: []ast.Expr{at(e.Line(), rest)}})
	}
	return at(e.Line(), oneValueCall(built, nil))
}
