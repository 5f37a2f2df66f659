package script

import (
	"maps"
	"slices"

	lua "github.com/yuin/gopher-lua"
)

const readOnly = "Attempt to modify a readonly table"

// These are built once and never written to again, so every Runner shares them.
var (
	// globals has all that a script can name, but for KEYS and ARGV.
	globals *lua.LTable
	// frozen gives the contents of each read-only table. Scripts hold only an
	// empty face, so that every assignment to one meets its __newindex.
	frozen = map[*lua.LTable]*lua.LTable{}

	globalsFace *lua.LTable // _G
	// What getmetatable shows for _G and for strings.
	globalsMetaFace, stringMetaFace *lua.LTable

	stringMeta, primitiveMeta *lua.LTable
)

// The tables cannot have initializers, since loadstring is in them and compiles against them.
func init() {
	primitiveMeta = primitiveHandlers()
	jsonNull.Metatable = primitiveMeta

	stringFace := freeze(stringLibrary.table(nil))
	stringMeta = primitiveHandlers()
	stringMeta.RawSetString("__index", frozen[stringFace])
	stringMetaFace = freeze(tagged("__index", stringFace))

	globalsMeta := tagged("__index", native(missingGlobal))
	globalsMetaFace = freeze(globalsMeta)
	globals = baseLibrary.table(fields{
		"_VERSION":  lua.LString("Lua 5.1"),
		"string":    stringFace,
		"table":     freeze(tableLibrary.table(nil)),
		"math":      freeze(mathLibrary.table(mathConstants)),
		"coroutine": freeze(coroutineLibrary.table(nil)),
		"redis":     freeze(redisLibrary.table(redisConstants)),
		"cjson":     freeze(jsonTable((*Runner).jsonOptions)),
		"cmsgpack":  freeze(msgpackLibrary.table(msgpackConstants)),
		"struct":    freeze(structLibrary.table(nil)),
		"bit":       freeze(bitLibrary.table(nil)),
	})
	globals.Metatable = globalsMeta
	globalsFace = freeze(globals)
	globalsFace.Metatable.(*lua.LTable).RawSetString("__index", operator(func(c call) int {
		return c.give(c.index(c.r.visibleGlobals(), c.Get(2)))
	}))
	globals.RawSetString("_G", globalsFace)
}

// A library is a set of functions that scripts may call.
type library map[string]func(call) int

func (lib library) table(constants fields) *lua.LTable {
	all := fields{}
	maps.Copy(all, constants)
	for name, f := range lib {
		all[name] = native(f)
	}
	return record(all)
}

// record adds fields in order of name, so that pairs gives the same order in every process.
func record(all fields) *lua.LTable {
	t := newTable(0)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		t.RawSetString(name, all[name])
	}
	return t
}

func freeze(contents *lua.LTable) *lua.LTable {
	face := newTable(0)
	face.Metatable = record(fields{"__index": contents, "__newindex": opReadOnly})
	frozen[face] = contents
	return face
}

func isFrozen(t *lua.LTable) bool { return t.Metatable != lua.LNil && frozen[t] != nil }

// contents returns the table to read in t's place. It must not reach a script.
func (r *Runner) contents(t *lua.LTable) *lua.LTable {
	switch {
	case t == globalsFace:
		return r.visibleGlobals()
	case isFrozen(t):
		return frozen[t]
	}
	return t
}

func (r *Runner) visibleGlobals() *lua.LTable {
	if r.allGlobals == nil {
		r.allGlobals = record(fields{"KEYS": r.keys.table, "ARGV": r.args.table})
		r.allGlobals.Metatable = globals.Metatable
		for name, v := globals.Next(lua.LNil); name != lua.LNil; name, v = globals.Next(name) {
			r.allGlobals.RawSet(name, v)
		}
	}
	return r.allGlobals
}

func missingGlobal(c call) int {
	name, ok := toText(c.Get(2))
	if !ok {
		panic(c.errorf("Second argument to luaProtectedTableError must be a string or number"))
	}
	panic(c.errorf("Script attempted to access nonexistent global variable '%s'", name))
}
