package v1alpha1

// Permit allows one use, and makes nobody an owner. Each optional field narrows it.
//
// +kubebuilder:validation:XValidation:rule="self.use in ['CatchAll', 'RawConfig'] ? !has(self.host) && !has(self.below) : has(self.host) ? !has(self.below) : has(self.below) || self.use == 'DefaultBackend'",message="CatchAll and RawConfig take no host; the other uses take either host or below"
// +kubebuilder:validation:XValidation:rule="self.use == 'RawConfig' ? has(self.key) : !has(self.sha256)",message="RawConfig needs a key, and only RawConfig takes sha256"
// +kubebuilder:validation:XValidation:rule="has(self.path) ? self.use in ['Route', 'CatchAll'] : !has(self.match) && !has(self.except)",message="only Route and CatchAll take a path, and match and except need one"
type Permit struct {
	// use is what is allowed. A Certificate permit also covers what getting that
	// certificate takes: the request, the solver and the challenge's DNS record.
	//
	// +required
	Use PermitUse `json:"use"`

	// host is one name or wildcard, taken literally. For DefaultBackend, it is the
	// host of the rules that the backend stands beside.
	//
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Host string `json:"host,omitempty"`

	// below, in place of host, stands for every name below a domain, and for no
	// wildcard.
	//
	// +optional
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`
	Below string `json:"below,omitempty"`

	// path is the prefix that a route must keep to, with its case. It may hold
	// "{namespace}". With a final "/", it covers only what lies below.
	//
	// +optional
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^/$|^(/\.?([A-Za-z0-9_~-]|\{namespace\})([A-Za-z0-9._~-]|\{namespace\})*)+/?$`
	Path string `json:"path,omitempty"`

	// match says how far path reaches. Prefix, the default, covers whole elements.
	// Exact covers the path alone. Text also covers a route that matches it
	// character by character, as "/blog" does "/blogger". Expression also covers a
	// regular expression that begins with the path and a "/".
	//
	// +optional
	Match PermitMatch `json:"match,omitempty"`

	// except are the prefixes below path that are left out. One that ends in "$"
	// is that path alone.
	//
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=257
	// +kubebuilder:validation:items:Pattern=`^(/|(/\.?([A-Za-z0-9_~-]|\{namespace\})([A-Za-z0-9._~-]|\{namespace\})*)+/?)\$?$`
	Except []string `json:"except,omitempty"`

	// port is the only one that a listener or route may take.
	//
	// +optional
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port,omitempty"`

	// entryPoint is the only entry point of Traefik that a route may take.
	//
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	EntryPoint string `json:"entryPoint,omitempty"`

	// key is the annotation that has the use, or else its field with "[]" for each
	// index, as in "spec.routes[].match".
	//
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Key string `json:"key,omitempty"`

	// sha256 is the digest of the only text that RawConfig may have, in lower-case
	// hexadecimal.
	//
	// +optional
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{64}$`
	SHA256 string `json:"sha256,omitempty"`

	// kind is that of the object, as in "Ingress" or "Gateway.networking.istio.io".
	//
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Kind string `json:"kind,omitempty"`

	// entrances must have all those of the object, as in "class:nginx",
	// "gateway:infra/shared", "albGroup:web" or "selector:istio=egressgateway". An
	// object that states none has "none". They may hold "{namespace}".
	// "ingressdomain suggest" prints them.
	//
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=512
	Entrances []string `json:"entrances,omitempty"`

	// rank is what sets a route's rank, as "ingressdomain suggest" prints it. Beside
	// a path, it has the settings that may bear on the whole host, and a route may
	// have these or none. With no path it describes one whole route, listener or
	// record, and the permit covers no other.
	//
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=512
	Rank string `json:"rank,omitempty"`

	// canary also allows a copy, with canary annotations, of the route that rank
	// describes.
	//
	// +optional
	Canary bool `json:"canary,omitempty"`

	// openTo is for a Route on a wildcard, in an adopted policy. The stored wildcard
	// holds no free name against these namespaces.
	//
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=1000
	// +kubebuilder:validation:items:MaxLength=63
	// +kubebuilder:validation:items:Pattern=`^[a-z0-9]([-a-z0-9]*[a-z0-9])?$`
	OpenTo []string `json:"openTo,omitempty"`
}

// PermitUse is what a permit allows.
// +kubebuilder:validation:Enum=Route;Listener;Certificate;DNS;Mention;DefaultBackend;CatchAll;RawConfig
type PermitUse string

// The values of PermitUse.
const (
	UseRoute          PermitUse = "Route"
	UseListener       PermitUse = "Listener"
	UseCertificate    PermitUse = "Certificate"
	UseDNS            PermitUse = "DNS"
	UseMention        PermitUse = "Mention"
	UseDefaultBackend PermitUse = "DefaultBackend"
	UseCatchAll       PermitUse = "CatchAll"
	UseRawConfig      PermitUse = "RawConfig"
)

// PermitMatch says how far the path of a permit reaches.
// +kubebuilder:validation:Enum=Prefix;Exact;Text;Expression
type PermitMatch string

// The values of PermitMatch.
const (
	MatchPrefix     PermitMatch = "Prefix"
	MatchExact      PermitMatch = "Exact"
	MatchText       PermitMatch = "Text"
	MatchExpression PermitMatch = "Expression"
)
