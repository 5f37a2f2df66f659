package script

import (
	"io"
	"math"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
	lua "github.com/yuin/gopher-lua"
)

// maxPackDepth is where cmsgpack writes nil for a table, which ends one that contains itself.
const maxPackDepth = 16

var msgpackLibrary = library{
	"pack": msgpackPack,
	"unpack": func(c call) int {
		return newUnpacker(c, c.text(1)).giveValues(math.MaxInt)
	},
	"unpack_one":   func(c call) int { return msgpackUnpackSome(c, c.text(1), 1, c.intOr(2, 0)) },
	"unpack_limit": func(c call) int { return msgpackUnpackSome(c, c.text(1), c.int(2), c.intOr(3, 0)) },
}

var msgpackConstants = fields{"_NAME": lua.LString("cmsgpack"), "_VERSION": lua.LString("lua-cmsgpack 0.4.0")}

// A packer is its own encoder's output, to which no write fails.
type packer struct {
	r       *Runner
	encoder *msgpack.Encoder
	out     []byte
}

func (p *packer) Write(b []byte) (int, error) {
	p.out = append(p.r.grow(p.out, len(b)), b...)
	return len(b), nil
}

func msgpackPack(c call) int {
	if c.GetTop() == 0 {
		panic(c.argError(0, "MessagePack pack needs input."))
	}
	p := &packer{r: c.r}
	p.encoder = msgpack.NewEncoder(p)
	for i := range c.GetTop() {
		p.pack(c.Get(i+1), 0)
	}
	return c.giveBytes(p.out)
}

func (p *packer) pack(v lua.LValue, depth int) {
	p.r.spend(valueBytes)
	if t, ok := v.(*lua.LTable); ok && depth < maxPackDepth {
		p.packTable(t, depth)
		return
	}
	switch v := v.(type) {
	case lua.LString:
		_ = p.encoder.EncodeString(string(v))
	case lua.LBool:
		_ = p.encoder.EncodeBool(bool(v))
	case lua.LNumber:
		switch f := float64(v); f {
		case float64(truncate(f)):
			_ = p.encoder.EncodeInt(truncate(f))
		case float64(float32(f)):
			_ = p.encoder.EncodeFloat32(float32(f))
		default:
			_ = p.encoder.EncodeFloat64(f)
		}
	default:
		_ = p.encoder.EncodeNil()
	}
}

func (p *packer) packTable(t *lua.LTable, depth int) {
	count, last, isList := p.r.shape(t)
	if isList && last == count {
		_ = p.encoder.EncodeArrayLen(count)
		for i := range count {
			p.pack(getAt(t, i+1), depth+1)
		}
		return
	}
	_ = p.encoder.EncodeMapLen(count)
	for key, v := range p.r.entries(t) {
		p.pack(key, depth+1)
		p.pack(v, depth+1)
	}
}

type unpacker struct {
	c       call
	data    string
	in      *strings.Reader
	decoder *msgpack.Decoder
}

func newUnpacker(c call, data string) unpacker {
	in := strings.NewReader(data)
	return unpacker{c, data, in, msgpack.NewDecoder(in)}
}

// msgpackUnpackSome gives the offset of what is left, or -1, and then the values.
func msgpackUnpackSome(c call, data string, limit, offset int) int {
	switch {
	case offset < 0 || limit < 0:
		panic(c.errorf("Invalid request to unpack with offset of %d and limit of %d.", offset, len(data)))
	case offset > len(data):
		panic(c.errorf("Start offset %d greater than input length %d.", offset, len(data)))
	}
	u := newUnpacker(c, data[offset:])
	if limit == 0 && offset == 0 {
		return u.giveValues(math.MaxInt)
	}
	c.SetTop(0)
	c.Push(lua.LNumber(-1))
	if u.giveValues(limit); u.in.Len() > 0 {
		c.Replace(1, lua.LNumber(len(data)-u.in.Len()))
	}
	return c.GetTop()
}

func (u unpacker) giveValues(limit int) (n int) {
	for ; n < limit && u.in.Len() > 0; n++ {
		u.c.Push(u.unpack(0))
	}
	return n
}

// check ends the call on a decoder's error. With the type known, the only one is an early end.
func (u unpacker) check(err error) {
	if err != nil {
		panic(u.c.errorf("Missing bytes in input."))
	}
}

func (u unpacker) size(n int, err error) int {
	u.check(err)
	return n
}

func (u unpacker) unpack(depth int) lua.LValue {
	u.c.r.step()
	if !u.c.hasRoom(1 + depth) {
		panic(u.c.errorf("stack overflow (too many return values at once; use unpack_one or unpack_limit instead.)"))
	}
	code, err := u.decoder.PeekCode()
	u.check(err)
	switch {
	case code == msgpcode.Nil:
		u.check(u.decoder.DecodeNil())
		return lua.LNil
	case code == msgpcode.True, code == msgpcode.False:
		u.check(u.decoder.Skip())
		return lua.LBool(code == msgpcode.True)
	case msgpcode.IsFixedNum(code), msgpcode.Float <= code && code <= msgpcode.Int64:
		f, err := u.decoder.DecodeFloat64()
		u.check(err)
		return lua.LNumber(f)
	case msgpcode.IsString(code):
		return u.text(u.size(u.decoder.DecodeBytesLen()))
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		t := newTable(0)
		for i := range u.size(u.decoder.DecodeArrayLen()) {
			u.c.setAt(t, i+1, u.unpack(depth+1))
		}
		return t
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		t := newTable(0)
		for range u.size(u.decoder.DecodeMapLen()) {
			u.c.set(t, u.unpack(depth+1), u.unpack(depth+1))
		}
		return t
	}
	panic(u.c.errorf("Bad data format in input."))
}

// text cuts a string from the data, so that a false length allocates nothing.
func (u unpacker) text(size int) lua.LValue {
	if size > u.in.Len() {
		u.check(io.ErrUnexpectedEOF)
	}
	end, _ := u.in.Seek(int64(size), io.SeekCurrent)
	return lua.LString(u.data[int(end)-size : end])
}
