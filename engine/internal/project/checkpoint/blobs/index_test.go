package blobs

import (
	"maps"
	"testing"

	"pgregory.net/rapid"
)

func TestTheIndexActsLikeAMap(t *testing.T) {
	hashes := rapid.Custom(func(t *rapid.T) Hash {
		return Hash{0: rapid.ByteMax(1).Draw(t, "first"), 19: rapid.ByteMax(20).Draw(t, "last")}
	})
	locations := rapid.Custom(func(t *rapid.T) location { return location{pack: rapid.Uint32Max(2).Draw(t, "pack")} })
	rapid.Check(t, func(t *rapid.T) {
		ix, want := new(index), map[Hash]location{}
		t.Repeat(map[string]func(*rapid.T){
			"set": func(t *rapid.T) {
				hash, at := hashes.Draw(t, "hash"), locations.Draw(t, "at")
				ix.set(hash, at)
				want[hash] = at
			},
			"forget": func(t *rapid.T) {
				hash, at := hashes.Draw(t, "hash"), locations.Draw(t, "at")
				ix.forget(hash, at)
				if want[hash] == at {
					delete(want, hash)
				}
			},
			"drop a pack": func(t *rapid.T) {
				gone := locations.Draw(t, "at")
				ix.keepOnly(func(_ Hash, at location) bool { return at != gone })
				maps.DeleteFunc(want, func(_ Hash, at location) bool { return at == gone })
			},
			"": func(t *rapid.T) {
				if len(ix[0])+len(ix[1]) != len(want) {
					t.Fatalf("got %v, want %v", ix[:2], want)
				}
				for hash, at := range want {
					if got, found := ix.get(hash); !found || got != at {
						t.Fatalf("%x is at %v, not %v", hash, got, at)
					}
				}
			},
		})
	})
}
