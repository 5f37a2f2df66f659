package command

import "strings"

// Omitted lists, by feature, the commands of Redis that Laurel leaves out. Each gets an error that says so.
var Omitted = []struct{ Feature, Commands string }{
	{"streams", "xack xadd xautoclaim xclaim xdel xgroup xinfo xlen xpending xrange xread xreadgroup xrevrange xsetid xtrim"},
	{"geospatial indexes", "geoadd geodist geohash geopos georadius georadius_ro georadiusbymember georadiusbymember_ro geosearch geosearchstore"},
	{"bitmaps", "bitcount bitfield bitfield_ro bitop bitpos getbit setbit"},
	{"HyperLogLog", "pfadd pfcount pfdebug pfmerge pfselftest"},
	{"functions", "fcall fcall_ro function"},
	{"modules", "module"},
	{"Redis's dump format", "dump migrate restore restore-asking"},
	{"debugging commands", "debug lolwut"},
	{"ACL users", "acl"},
	{"Redis's replication", "failover psync replconf replicaof slaveof sync waitaof"},
	{"Redis Cluster", "asking cluster readonly readwrite"},
}

func errOmitted(name []byte) error {
	for _, o := range Omitted {
		for omitted := range strings.FieldsSeq(o.Commands) {
			if Is(name, omitted) {
				// Clients look for the first words to tell that they should do without.
				return errorf("unknown command '%s': Laurel leaves out %s", name, o.Feature)
			}
		}
	}
	return nil
}
