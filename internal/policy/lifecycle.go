package policy

// Creation says whether an object is created, or taken over if it exists.
type Creation string

// The ways of creation.
const (
	// Create makes the object; one that exists and is not ours is an error.
	Create Creation = "create"
	// Adopt makes the object, or takes over the one that exists.
	Adopt Creation = "adopt"
	// RequireExisting takes over the object that exists, and never makes one.
	RequireExisting Creation = "require-existing"
)

// Values lists the ways of creation.
func (Creation) Values() []Creation { return []Creation{Create, Adopt, RequireExisting} }

// Management says whether changes that others make to an object's fields are reverted.
type Management string

// The ways of management.
const (
	// Authoritative puts back any declared field that someone else changes.
	Authoritative Management = "authoritative"
	// Cooperative writes a field when its declared value changes. What others
	// do to it in between is not drift.
	Cooperative Management = "cooperative"
	// ReferenceOnly reads the object and never writes it.
	ReferenceOnly Management = "reference-only"
)

// Values lists the ways of management.
func (Management) Values() []Management {
	return []Management{Authoritative, Cooperative, ReferenceOnly}
}

// Deletion says what happens to an object when it is removed from its instance, or the instance is deleted.
type Deletion string

// The deletion policies.
const (
	Delete           Deletion = "delete"
	Retain           Deletion = "retain"
	DeleteWhenUnused Deletion = "delete-when-unused"
)

// Values lists the deletion policies.
func (Deletion) Values() []Deletion { return []Deletion{Delete, Retain, DeleteWhenUnused} }

// OrRetain combines two policies for one object: retain wins, and otherwise d holds.
func (d Deletion) OrRetain(other Deletion) Deletion {
	if other == Retain {
		return Retain
	}
	return d
}

// Evidence says how to tell that a delete-when-unused object is no longer used.
type Evidence string

// The sources of evidence.
const (
	// Consumers uses the object's record of the instances that use it.
	Consumers Evidence = "consumers"
	// OwnerReferences counts the object as used while one of its owners exists.
	OwnerReferences Evidence = "owner-references"
)

// Values lists the sources of evidence.
func (Evidence) Values() []Evidence { return []Evidence{Consumers, OwnerReferences} }

// InstancingKind says whether each instance has its own object, or a scope or the whole cluster shares one.
type InstancingKind string

// The kinds of instancing.
const (
	PerInstance InstancingKind = "per-instance"
	PerScope    InstancingKind = "per-scope"
	PerCluster  InstancingKind = "per-cluster"
)

// Values lists the kinds of instancing.
func (InstancingKind) Values() []InstancingKind {
	return []InstancingKind{PerInstance, PerScope, PerCluster}
}

// Instancing is an InstancingKind with the key of its scope or singleton.
type Instancing struct {
	Kind InstancingKind `json:"kind"`
	Key  string         `json:"key,omitempty"`
}

// Sharing says whether several instances may use one object.
type Sharing string

// The ways of sharing.
const (
	Exclusive Sharing = "exclusive"
	Shareable Sharing = "shareable"
)

// Values lists the ways of sharing.
func (Sharing) Values() []Sharing { return []Sharing{Exclusive, Shareable} }

// Lifecycle is an object's lifecycle policy, in independent dimensions.
type Lifecycle struct {
	Creation       Creation   `json:"creation"`
	Management     Management `json:"management"`
	Deletion       Deletion   `json:"deletion"`
	Instancing     Instancing `json:"instancing"`
	Sharing        Sharing    `json:"sharing"`
	UnusedEvidence Evidence   `json:"unusedEvidence,omitempty"`
}

// Owned is the default lifecycle: made, kept and deleted by one instance.
func Owned() Lifecycle {
	return Lifecycle{
		Creation: Create, Management: Authoritative, Deletion: Delete,
		Instancing: Instancing{Kind: PerInstance}, Sharing: Exclusive,
	}
}

// External is the lifecycle of an object that is only read.
func External() Lifecycle {
	lifecycle := Owned()
	lifecycle.Creation, lifecycle.Management, lifecycle.Deletion = RequireExisting, ReferenceOnly, Retain
	return lifecycle
}

// SingletonDefinitions is the key under which compositions share their singletons' prerequisites and RGDs.
const SingletonDefinitions = "singleton-definitions"

// DefinesSingleton reports whether l is the lifecycle of a singleton's RGD or prerequisite.
func (l Lifecycle) DefinesSingleton() bool { return l == Singleton(SingletonDefinitions) }

// Singleton is the lifecycle of an object that the whole cluster shares under a key.
func Singleton(key string) Lifecycle {
	return Lifecycle{
		Creation: Create, Management: Authoritative, Deletion: DeleteWhenUnused,
		Instancing: Instancing{Kind: PerCluster, Key: key}, Sharing: Shareable, UnusedEvidence: Consumers,
	}
}

// Adopts reports whether an object that exists and is not ours is taken over, under an apply policy.
func (l Lifecycle) Adopts(apply Apply) bool { return l.Creation != Create || apply.Adopts() }

// AllowsRecreate reports whether the object may be deleted in order to be created again.
func (l Lifecycle) AllowsRecreate() bool {
	return l.Deletion != Retain && l.Creation != RequireExisting
}
