// Package discovery is how an agent finds the engine, and how each knows the other.
package discovery

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"strings"

	"belay/engine/internal/base/fault"
)

const (
	tokenPrefix = "belay1."
	maxToken    = 64 << 10
	// Each kind of signature has a prefix of its own, so a proof can never be taken for a token.
	tokenDomain = "belay token\x00"
	proofDomain = "belay proof\x00"
)

var encoding = base64.RawURLEncoding.Strict()

// Claims is what a token says.
type Claims struct {
	ID      string            `json:"id"`
	Label   string            `json:"label"`
	Level   string            `json:"level"`
	Profile string            `json:"profile"`
	Tools   []string          `json:"tools,omitempty"` // of an owner's own profile, for listing with the engine away
	Roots   []string          `json:"roots,omitempty"`
	Socket  string            `json:"socket"`
	Key     ed25519.PublicKey `json:"key"`
}

// Sign returns the token for claims, whose Key it fills in.
func Sign(key ed25519.PrivateKey, claims Claims) string {
	claims.Key, _ = key.Public().(ed25519.PublicKey)
	payload, _ := json.Marshal(claims) // only strings and bytes
	signed := encoding.EncodeToString(payload)
	return tokenPrefix + signed + "." + encoding.EncodeToString(ed25519.Sign(key, []byte(tokenDomain+signed)))
}

// Parse returns a token's claims if the key that it names signed them. Whether that key is the engine's
// is for the caller to find out.
func Parse(token string) (Claims, error) {
	invalid := &fault.Error{
		Code: fault.RegistrationInvalid,
		Message: "the discovery token in this agent's config is damaged or altered; " +
			"ask the owner to connect the agent again",
	}
	rest, ok := strings.CutPrefix(token, tokenPrefix)
	if !ok || len(token) > maxToken || strings.ContainsAny(token, "\r\n") {
		return Claims{}, invalid
	}
	signed, encodedSignature, _ := strings.Cut(rest, ".")
	payload, err := encoding.DecodeString(signed)
	var claims Claims
	if err != nil || json.Unmarshal(payload, &claims) != nil || len(claims.Key) != ed25519.PublicKeySize {
		return Claims{}, invalid
	}
	signature, err := encoding.DecodeString(encodedSignature)
	if err != nil || !ed25519.Verify(claims.Key, []byte(tokenDomain+signed), signature) {
		return Claims{}, invalid
	}
	return claims, nil
}

// Prove answers a relay's challenge.
func Prove(key ed25519.PrivateKey, challenge []byte) []byte {
	return ed25519.Sign(key, append([]byte(proofDomain), challenge...))
}

// Proven reports whether whoever answered the challenge holds the key that signed the claims.
func (c Claims) Proven(challenge, proof []byte) bool {
	return ed25519.Verify(c.Key, append([]byte(proofDomain), challenge...), proof)
}
