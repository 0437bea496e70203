// Package codec is gRPC's protobuf codec, made faster for the replies that carry results. The
// bytes mean the same, so either side may use the standard one.
package codec

import (
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

// generated is a message for which buf.gen.yaml has vtprotobuf write methods. They do not check
// that strings are UTF-8, so no request has them.
type generated interface {
	SizeVT() int
	MarshalToSizedBufferVT([]byte) (int, error)
	UnmarshalVT([]byte) error
	Reset()
}

// New returns the codec.
func New() encoding.CodecV2 { return codec{encoding.GetCodecV2(proto.Name)} }

type codec struct{ encoding.CodecV2 }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	m, ok := v.(generated)
	if !ok {
		return c.CodecV2.Marshal(v)
	}
	size := m.SizeVT()
	if mem.IsBelowBufferPoolingThreshold(size) {
		data := make(mem.SliceBuffer, size)
		_, err := m.MarshalToSizedBufferVT(data)
		return mem.BufferSlice{data}, err
	}
	pool := mem.DefaultBufferPool()
	data := pool.Get(size)
	_, err := m.MarshalToSizedBufferVT(*data)
	return mem.BufferSlice{mem.NewBuffer(data, pool)}, err
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	m, ok := v.(generated)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	whole := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer whole.Free()
	m.Reset()
	return m.UnmarshalVT(whole.ReadOnlyData())
}
