package access

// A Person is what an OpenID Connect provider said of someone at their last sign-in.
type Person struct {
	Issuer  string   `json:"issuer"`
	Subject string   `json:"subject" doc:"The provider's lasting identifier of the person"`
	Name    string   `json:"name,omitempty"`
	Email   string   `json:"email,omitempty" doc:"Only if the provider has verified it"`
	Roles   []string `json:"roles,omitempty" doc:"The values of the claim that --oidc-role maps to scopes"`
}
