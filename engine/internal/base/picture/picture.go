// Package picture bounds a PNG in pixels and bytes. Clients reject a larger image, and then every later
// turn of the conversation that holds it.
package picture

import (
	"bytes"
	"image"
	"image/png"
	"math"

	"golang.org/x/image/draw"

	"belay/engine/internal/base/fault"
)

// Limits of a picture.
const (
	MaxSide   = 1568    // pixels
	MaxBytes  = 700_000 // under 1 MB in base64
	maxPixels = 64 << 20
)

// Picture is a PNG within the limits.
type Picture struct {
	PNG    []byte
	Size   image.Point
	Source image.Point // the size before it was scaled
}

// Fit scales a PNG down until it is within the limits. One that is within them is returned as it is.
func Fit(data []byte) (Picture, error) {
	header, err := png.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return Picture{}, fault.Failed.Errorf("the picture is not a PNG: %v", err)
	}
	source := image.Pt(header.Width, header.Height)
	if source.X*source.Y > maxPixels {
		return Picture{}, fault.LimitExceeded.Errorf("the picture is %d by %d pixels, which is too large to scale",
			source.X, source.Y)
	}
	scale := min(1, MaxSide/float64(max(source.X, source.Y)))
	if scale == 1 && len(data) <= MaxBytes {
		return Picture{PNG: data, Size: source, Source: source}, nil
	}
	full, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return Picture{}, fault.Failed.Errorf("the picture is damaged: %v", err)
	}
	for {
		size := image.Pt(scaled(source.X, scale), scaled(source.Y, scale))
		var out bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, shrink(full, size)); err != nil {
			return Picture{}, err
		}
		if out.Len() <= MaxBytes {
			return Picture{PNG: out.Bytes(), Size: size, Source: source}, nil
		}
		scale *= 0.95 * math.Sqrt(MaxBytes/float64(out.Len()))
	}
}

// scaled keeps a side even, so that the picture's centre is exactly the source's.
func scaled(side int, scale float64) int {
	return min(side, max(2, 2*int(math.Round(float64(side)*scale/2))))
}

// shrink goes by halves, because the fast scaler reads four pixels and would skip thin strokes otherwise.
func shrink(from image.Image, size image.Point) image.Image {
	for from.Bounds().Size() != size {
		half := from.Bounds().Size().Div(2)
		to := image.NewRGBA(image.Rect(0, 0, max(half.X, size.X), max(half.Y, size.Y)))
		draw.ApproxBiLinear.Scale(to, to.Rect, from, from.Bounds(), draw.Src, nil)
		from = to
	}
	return from
}

// Scale is the picture's size over the source's, to three places.
func (p Picture) Scale() float64 {
	return math.Round(1000*float64(max(p.Size.X, p.Size.Y))/float64(max(p.Source.X, p.Source.Y))) / 1000
}

// InSource returns where a point of the picture is in the source.
func (p Picture) InSource(at image.Point) image.Point {
	return image.Pt(at.X*p.Source.X/p.Size.X, at.Y*p.Source.Y/p.Size.Y)
}

// Fields returns what a tool's result says of the picture.
func (p Picture) Fields() map[string]any {
	return map[string]any{
		"width": p.Size.X, "height": p.Size.Y, "scale": p.Scale(),
		"sourceWidth": p.Source.X, "sourceHeight": p.Source.Y,
	}
}
