// Package icon draws Belay's carabiner, for the status item and for the app.
package icon

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/color"
	"image/png"
	"math"
)

// Look is what the status icon says.
type Look int

// The variants differ in shape or strength, since a template icon has no colour.
const (
	Idle     Look = iota // faint: no agent is served
	Serving              // locked
	Unlocked             // the gate stands open: YOLO
)

// Status returns the status icon as a PNG. A Mac reads only its transparency; the orange is for Linux
// panels, where it shows on both light and dark.
func Status(look Look) []byte {
	const size = 64
	strength := 1.0
	if look == Idle {
		strength = 0.45
	}
	return draw(size, func(p point) color.NRGBA {
		covered := pixelCoverage(carabiner(p, look == Unlocked), size)
		return color.NRGBA{0xf2, 0x7b, 0x2b, uint8(255 * strength * covered)}
	})
}

// App returns the app's icon as an .icns file.
func App() []byte {
	var entries []byte
	for _, entry := range []struct {
		kind string
		size int
	}{{"ic11", 32}, {"ic12", 64}, {"ic07", 128}, {"ic08", 256}, {"ic09", 512}, {"ic10", 1024}} {
		entries = append(entries, chunk(entry.kind, tile(entry.size))...)
	}
	return chunk("icns", entries)
}

func chunk(kind string, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32([]byte(kind), uint32(8+len(data))), data...)
}

// tile is the carabiner on the rounded square that Mac icons share.
func tile(size int) []byte {
	const scale, half, corner = 0.62, 0.805, 0.36
	return draw(size, func(p point) color.NRGBA {
		edge := math.Hypot(max(math.Abs(p.x)-half+corner, 0), max(math.Abs(p.y)-half+corner, 0)) - corner
		ink := pixelCoverage(scale*carabiner(point{p.x / scale, p.y / scale}, false), size)
		mix := func(ground, figure float64) uint8 { return uint8((ground-10*p.y)*(1-ink) + figure*ink) }
		return color.NRGBA{mix(0x20, 0xf2), mix(0x2c, 0x7b), mix(0x3e, 0x2b), uint8(255 * pixelCoverage(edge, size))}
	})
}

// point is a place on the icon; both axes run from -1 to 1.
type point struct{ x, y float64 }

// carabiner returns the distance from p to the shape, which is negative inside it.
func carabiner(p point, open bool) float64 {
	const tilt, wire, wide, narrow = 0.5, 0.105, 0.46, 0.3
	sin, cos := math.Sincos(tilt)
	p = point{p.x*cos + p.y*sin, p.y*cos - p.x*sin}
	// Two curves share the straight side on the left; the gate joins their other ends.
	top := point{0, -0.38}
	bottom := point{narrow - wide, 0.56}
	nose := point{top.x + wide, top.y}
	hinge := point{bottom.x + narrow, bottom.y}
	if open {
		nose = point{-0.08, -0.2}
	}
	body := min(p.distanceToLine(point{-wide, top.y}, point{-wide, bottom.y}), p.distanceToLine(hinge, nose),
		p.distanceToLine(point{wide, top.y}, point{wide, top.y + 0.05}))
	if p.y < top.y {
		body = min(body, math.Abs(math.Hypot(p.x-top.x, p.y-top.y)-wide))
	}
	if p.y > bottom.y {
		body = min(body, math.Abs(math.Hypot(p.x-bottom.x, p.y-bottom.y)-narrow))
	}
	if open {
		return body - wire
	}
	sleeve := p.distanceToLine(hinge.towards(nose, 0.38), hinge.towards(nose, 0.68)) - 1.75*wire
	return min(body-wire, sleeve)
}

func (p point) towards(q point, part float64) point {
	return point{p.x + (q.x-p.x)*part, p.y + (q.y-p.y)*part}
}

func (p point) distanceToLine(a, b point) float64 {
	dx, dy := b.x-a.x, b.y-a.y
	nearest := a.towards(b, min(max(((p.x-a.x)*dx+(p.y-a.y)*dy)/(dx*dx+dy*dy), 0), 1))
	return math.Hypot(p.x-nearest.x, p.y-nearest.y)
}

// pixelCoverage returns how much of a pixel at that distance from an edge is inside.
func pixelCoverage(distance float64, size int) float64 {
	return min(max(0.5-distance*float64(size)/2, 0), 1)
}

func draw(size int, paint func(point) color.NRGBA) []byte {
	picture := image.NewNRGBA(image.Rect(0, 0, size, size))
	place := func(pixel int) float64 { return float64(2*pixel+1)/float64(size) - 1 }
	for y := range size {
		for x := range size {
			picture.SetNRGBA(x, y, paint(point{place(x), place(y)}))
		}
	}
	var file bytes.Buffer
	_ = png.Encode(&file, picture) // a buffer takes everything
	return file.Bytes()
}
