package code

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/jitbt/jitbt/internal/target"
)

const blobDataAt, blobCodeAt addr = 1 << 24, 1 << 28

// A piece is where one builtin lies in the blob.
type piece struct {
	id           int
	offset, size addr
}

func (b *blob) pieceAt(offset addr) (piece, bool) {
	e, ok := b.ids.Find(offset)
	return piece{e.Value, e.Start, e.End - e.Start}, ok
}

// blobMemory holds a blob's data and code, with zeros up to the end of their pages.
func blobMemory(data, code []byte) *target.Memory {
	return target.NewMemory(func(p []byte, at addr) error {
		for base, held := range map[addr][]byte{blobDataAt: data, blobCodeAt: code} {
			if at-base < addr(len(held)) {
				clear(p[copy(p, held[at-base:]):])
				return nil
			}
		}
		return errors.New("not mapped")
	})
}

// makeBlob lays builtins out in another order than that of their ids, as a profile-guided build does.
func makeBlob(seed uint64, recordSize int, alignment addr) (data, code []byte, pieces []piece) {
	random := rand.New(rand.NewPCG(seed, 0))
	pieces = make([]piece, minBuiltins+random.IntN(50))
	for _, id := range random.Perm(len(pieces)) {
		p := piece{id, addr(len(code)), addr(1 + random.IntN(130))}
		pieces[id] = p
		code = append(code, make([]byte, p.size)...)
		code = append(code, bytes.Repeat([]byte{int3}, int(alignment-p.size%alignment))...)
	}
	data = make([]byte, blobHeaderSize+len(pieces)*recordSize)
	for _, p := range pieces {
		record := data[blobHeaderSize+p.id*recordSize:]
		binary.LittleEndian.PutUint32(record[recordOffset:], uint32(p.offset))
		binary.LittleEndian.PutUint32(record[recordLength:], uint32(p.size))
		binary.LittleEndian.PutUint32(record[recordMetadata:], uint32(p.id/2*4))
	}
	return data, code, pieces
}

func TestBlobFindsEveryBuiltin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data, code, pieces := makeBlob(rapid.Uint64().Draw(t, "seed"),
			rapid.SampledFrom([]int{12, 28, 32}).Draw(t, "record size"), rapid.SampledFrom([]addr{32, 64}).Draw(t, "alignment"))
		mem := blobMemory(data, code)
		b := readBlob(mem, blobCodeAt, blobDataAt)
		if b == nil {
			t.Fatal("the blob was refused")
		}
		for _, want := range pieces {
			first, _ := b.pieceAt(want.offset)
			last, _ := b.pieceAt(want.offset + want.size - 1)
			if _, padded := b.pieceAt(want.offset + want.size); first != want || last != want || padded {
				t.Fatalf("%v starts as %v and ends as %v; its padding has a builtin: %v", want, first, last, padded)
			}
		}
		if readBlob(mem, blobCodeAt+target.PageSize, blobDataAt) != nil {
			t.Fatal("other code was taken for the blob")
		}
	})
}

func FuzzBlob(f *testing.F) {
	data, code, _ := makeBlob(1, minRecordSize, codeAlignment)
	f.Add(data, uint32(0))
	f.Fuzz(func(t *testing.T, data []byte, offset uint32) {
		if b := readBlob(blobMemory(data, code), blobCodeAt, blobDataAt); b != nil {
			if p, ok := b.pieceAt(addr(offset)); ok && (addr(offset)-p.offset >= p.size || p.offset+p.size > b.size) {
				t.Fatalf("%v was given for offset %d of %d", p, offset, b.size)
			}
		}
	})
}
