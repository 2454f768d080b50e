package look

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

// A Colour is red, green and blue in sRGB.
type Colour [3]uint8

// ParseColour reads a colour as CSS writes it in hexadecimal, with three or six digits. The # may be left out.
func ParseColour(text string) (Colour, error) {
	digits := strings.TrimPrefix(strings.TrimSpace(text), "#")
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	parts, err := hex.DecodeString(digits)
	if err != nil || len(parts) != 3 {
		return Colour{}, fmt.Errorf("%q: want a colour in hexadecimal, such as #003479", text)
	}
	return Colour(parts), nil
}

func (c Colour) String() string { return "#" + hex.EncodeToString(c[:]) }

// These are the backgrounds of the portal's two themes, and the ends that a colour is moved towards.
var (
	white    = Colour{0xff, 0xff, 0xff}
	black    = Colour{}
	darkCard = Colour{0x14, 0x17, 0x1e}
)

// readable is a little more than the contrast of 4.5 that WCAG's level AA asks of text, to allow for the page's tinted backgrounds.
const readable = 5

// Stylesheet sets the portal's colours from this one. Links and buttons get the nearest shade that can be read in each theme.
func (c Colour) Stylesheet() string {
	lightWash := c.towards(white, 0.92)
	darkWash := c.towards(darkCard, 0.85)
	var css strings.Builder
	fmt.Fprintf(&css, ":root {\n  --brand: %s;\n  --solid: %s;\n", c, c.readableOn(white, black))
	fmt.Fprintf(&css, "  --accent: light-dark(%s, %s);\n", c.readableOn(lightWash, black), c.readableOn(darkWash, white))
	fmt.Fprintf(&css, "  --accent-wash: light-dark(%s, %s);\n}\n", lightWash, darkWash)
	return css.String()
}

// towards mixes a share of another colour in.
func (c Colour) towards(other Colour, share float64) (mixed Colour) {
	for i := range c {
		mixed[i] = uint8(math.Round(float64(c[i])*(1-share) + float64(other[i])*share))
	}
	return mixed
}

// readableOn moves the colour towards an end, black or white, until it stands out from a background.
func (c Colour) readableOn(background, end Colour) Colour {
	for percent := range 100 {
		shade := c.towards(end, float64(percent)/100)
		if contrast(shade, background) >= readable {
			return shade
		}
	}
	return end
}

// contrast is WCAG's contrast ratio.
func contrast(a, b Colour) float64 {
	return (max(a.luminance(), b.luminance()) + 0.05) / (min(a.luminance(), b.luminance()) + 0.05)
}

func (c Colour) luminance() (sum float64) {
	for i, weight := range [3]float64{0.2126, 0.7152, 0.0722} {
		part := float64(c[i]) / 255
		linear := part / 12.92
		if part > 0.04045 {
			linear = math.Pow((part+0.055)/1.055, 2.4)
		}
		sum += weight * linear
	}
	return sum
}
