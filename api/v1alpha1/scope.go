package v1alpha1

// PathPrefix is "/", or elements that each follow a "/", as in "/api/v1". It
// covers the paths that begin with those whole elements, in any case.
//
// +kubebuilder:validation:MaxLength=256
// +kubebuilder:validation:XValidation:rule=`self.matches(r'^/$|^(/\.?[A-Za-z0-9_~-][A-Za-z0-9._~-]*)+$')`,message="must be '/', or a prefix such as '/api/v1': letters, digits and '._~-' after each '/', with no '..' and no '/' at the end"
type PathPrefix string

// Entrances are the ways by which requests may reach an object.
//
// +kubebuilder:validation:XValidation:rule="has(self.classes) && size(self.classes) > 0 || has(self.gateways) && size(self.gateways) > 0 || has(self.selectors) && size(self.selectors) > 0 || has(self.entryPoints) && size(self.entryPoints) > 0 || has(self.ports) && size(self.ports) > 0",message="classes, gateways, selectors, entryPoints or ports must list an entrance"
type Entrances struct {
	// classes are the names of IngressClasses and GatewayClasses, and the values
	// of class annotations.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	Classes []string `json:"classes,omitempty"`

	// gateways are the parents of routes, each as "namespace/name".
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MaxLength=317
	// +kubebuilder:validation:items:XValidation:rule=`self.matches(r'^[a-z0-9]([-a-z0-9]*[a-z0-9])?/[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')`,message="must be a namespace, '/' and a name"
	Gateways []string `json:"gateways,omitempty"`

	// albGroups are the groups of the AWS Load Balancer Controller that an
	// Ingress of a listed class may join.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	ALBGroups []string `json:"albGroups,omitempty"`

	// selectors are those of Istio's Gateways, each as "a=b,c=d" with its keys sorted.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	Selectors []string `json:"selectors,omitempty"`

	// entryPoints, if set, must have all of Traefik's that an object takes.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=253
	EntryPoints []string `json:"entryPoints,omitempty"`

	// ports, if set, must have the port of each of an object's listeners or routes.
	//
	// +optional
	// +listType=set
	// +kubebuilder:validation:MaxItems=100
	// +kubebuilder:validation:items:Minimum=1
	// +kubebuilder:validation:items:Maximum=65535
	Ports []int32 `json:"ports,omitempty"`
}
