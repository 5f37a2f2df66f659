package board

import (
	"fmt"
	"testing"
)

func TestEqualTextsShareADefinitionAndOthersDoNot(t *testing.T) {
	for size := 1; size <= 2*len(parsed); size++ {
		text := fmt.Appendf(nil, `{"max_size":%d}`, size)
		first, err := ParseShared(text)
		if again, _ := ParseShared(text); err != nil || again != first || *first.MaxSize != size {
			t.Fatalf("%s gives %+v and then %+v: %v", text, first, again, err)
		}
	}
}
