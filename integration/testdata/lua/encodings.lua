-- cjson
return {cjson.encode(1), cjson.encode(0.1), cjson.encode(1e15), cjson.encode(2^53), cjson.encode(true), cjson.encode(nil), cjson.encode(cjson.null), cjson.encode({})}
return cjson.encode('"\\/\b\f\n\r\t\0\31\127\200é')
return {cjson.encode({1, 'a', {true}, {k = {}}}), cjson.encode({1, nil, 3}), cjson.encode({[5] = 1}), cjson.encode({[0] = 1}), cjson.encode({[1.5] = 1})}
return cjson.encode({[100] = 1})
return cjson.encode({[true] = 1})
return cjson.encode({type})
return cjson.encode(1/0)
return cjson.encode()
local t = {} t[1] = t return cjson.encode(t)
local j = cjson.new() j.encode_sparse_array(true) return {j.encode({[100] = 1}), j.encode_sparse_array()}
local j = cjson.new() j.encode_number_precision(3) return {j.encode(math.pi), j.encode(12345), cjson.encode(math.pi)}
local j = cjson.new() j.encode_invalid_numbers(true) local on = j.encode({1/0, -1/0, 0/0}) return {on, j.encode_invalid_numbers('null'), j.encode(1/0)}
local j = cjson.new() j.encode_max_depth(1) return j.encode({{}})
local j = cjson.new() j.decode_max_depth(2) return j.decode('[[[1]]]')
local j = cjson.new() j.decode_invalid_numbers('off') return {select(2, pcall(j.decode, '0x10')), select(2, pcall(j.decode, 'inf')), select(2, pcall(j.decode, '01')), j.decode('-0.5e1')}
return {cjson.encode_max_depth(), cjson.decode_max_depth(), cjson.encode_number_precision(), cjson.encode_keep_buffer(), cjson.decode_invalid_numbers()}
cjson.encode_number_precision(15)
cjson.encode_keep_buffer('maybe')
cjson.encode_max_depth(1, 2)
local t = cjson.decode(' {"a": [1, 2.5e1, -3, "x", true, false], "b": {"c": null}, "1": 0} ') return {t.a, tostring(t.b.c == cjson.null), t['1'], type(cjson.null), tostring(cjson.null)}
return cjson.decode([["\u00e9\ud83d\ude00\u0000\n\/\"\\ \ufffd"]])
return cjson.decode('[null, 1]')
return {cjson.decode('0x10'), cjson.decode('+1'), cjson.decode('01'), tostring(cjson.decode('-Infinity')), tostring(cjson.decode('nan')), cjson.decode(5), cjson.decode('1.')}
local t = {} for i, s in ipairs{'', '{', '[1,]', '[1 2]', '{"a"}', '{"a":1,}', '{1:2}', '{"a":1]', '1 1', 'tru', 'nul', '"a', [["\x"]], [["\u12"]], [["\ud800"]], [["\udc00\ud800"]], '-', '1e', '1x', '.5', "'a'", ']', 'a\0', '[1]\0x'} do t[i] = select(2, pcall(cjson.decode, s)) end return t
return cjson.decode(('['):rep(2000))
return cjson.decode({})
-- cmsgpack
local t = {} for i, n in ipairs{0, 127, 128, 255, 256, 65535, 65536, 2^32 - 1, 2^32, 2^62, -1, -32, -33, -128, -129, -32768, -32769, -2^31, -2^31 - 1, -2^63, 0.5, 0.1, 1e30, 1/0} do local s = cmsgpack.pack(n) t[i] = {s, tostring(cmsgpack.unpack(s) == n)} end return t
local t = {} for i, n in ipairs{0, 31, 32, 255, 256, 65536} do local s = cmsgpack.pack(('x'):rep(n)) t[i] = {s:sub(1, 5), #cmsgpack.unpack(s)} end return t
return {cmsgpack.pack(nil, true, false, type), cmsgpack.pack({}), cmsgpack.pack({1, {2}}), cmsgpack.pack({a = 1}), cmsgpack.pack({[2] = 1})}
local t = {} for i = 1, 20 do t[i] = i end return {cmsgpack.pack(t), cmsgpack.unpack(cmsgpack.pack(t))}
local t = {} t[1] = t return cmsgpack.pack(t)
local t = cmsgpack.unpack(cmsgpack.pack({a = {b = 2}, [900] = 'far'})) return {t.a.b, t[900]}
return {cmsgpack.unpack(cmsgpack.pack(1, 'two', {3}))}
local s = cmsgpack.pack('a', 'b', 'c') return {{cmsgpack.unpack_one(s)}, {cmsgpack.unpack_one(s, 4)}, {cmsgpack.unpack_limit(s, 2)}, {cmsgpack.unpack_limit(s, 9, 2)}, {cmsgpack.unpack_limit(s, 0)}}
return tostring(cmsgpack.unpack('\207\255\255\255\255\255\255\255\255'))
return cmsgpack.pack()
return cmsgpack.unpack('\146\1')
return cmsgpack.unpack('\219\255\255\255\255')
return cmsgpack.unpack('\205\1')
return cmsgpack.unpack('\193')
return cmsgpack.unpack('\196\1a')
return cmsgpack.unpack_one('\1', 5)
return cmsgpack.unpack_one('\1', -1)
return select('#', cmsgpack.unpack(''))
-- struct
return {struct.pack('>I2', 258), struct.pack('<I2', 258), struct.pack('bBhH', -1, 255, -2, 3), struct.pack('>lLTi', -1, 2^40, 1, -5), struct.pack('>i3', -2), struct.pack('>fd', 1.5, 0.1)}
return {struct.pack('s c3 c0 x', 'ab', 'defgh', 'ij'), struct.pack('!4 b i', 1, 2), struct.pack('! b d', 1, 2), struct.pack('>I16', 1)}
return {struct.unpack('>bBhHi3I3', '\255\255\255\254\0\1\255\255\253\1\0\0')}
return {struct.unpack('Bc0s', '\3abcde\0')}
return {struct.unpack('>H', 'xx\1\2', 3)}
return {struct.unpack('<!4bi', struct.pack('<!4bi', 1, 2))}
local f, d = struct.unpack('fd', struct.pack('fd', 0.1, 0.1)) return {tostring(f), tostring(d)}
return {struct.size('bhi'), struct.size('!bhid'), struct.size('c10x'), struct.size('')}
return struct.size('s')
return struct.pack('z', 1)
return struct.pack('i')
return struct.pack('i99', 1)
return struct.pack('!3i', 1)
return struct.pack('c5', 'ab')
return struct.pack('>I2147483648', 1)
return struct.unpack('i', 'ab')
return struct.unpack('s', 'ab')
return struct.unpack('c0', 'ab')
return struct.unpack('b', 'ab', 0)
