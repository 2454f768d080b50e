package access

import "github.com/xrcat/xrcat/catalog"

// A Roster finds the client that a token, a certificate or an identifier belongs to.
// Requests share it, so nobody may change the clients that it gives.
type Roster struct {
	names        map[string]*Client
	tokens       map[string]holder
	certificates map[string]*Client
	identifiers  map[catalog.ID]*Client
}

type holder struct {
	client *Client
	token  Token
}

// NewRoster indexes clients.
func NewRoster(clients []Client) *Roster {
	r := &Roster{map[string]*Client{}, map[string]holder{}, map[string]*Client{}, map[catalog.ID]*Client{}}
	for i := range clients {
		c := &clients[i]
		r.names[c.Name] = c
		for _, token := range c.Tokens {
			r.tokens[token.Hash] = holder{c, token}
		}
		for _, sum := range c.Certificates {
			r.certificates[sum] = c
		}
		if c.XRoad != "" {
			r.identifiers[c.XRoad] = c
		}
	}
	return r
}

// ByName finds a client, or nil.
func (r *Roster) ByName(name string) *Client { return r.names[name] }

// ByKey finds the holder of a token by its Key, or nil.
func (r *Roster) ByKey(key string) (*Client, Token) {
	h := r.tokens[Fingerprint([]byte(key))]
	return h.client, h.token
}

// ByCertificate finds a client by a certificate's SHA-256, or nil.
func (r *Roster) ByCertificate(sum string) *Client { return r.certificates[sum] }

// ByXRoad finds the client with exactly that identifier, or nil.
func (r *Roster) ByXRoad(id catalog.ID) *Client { return r.identifiers[id] }
