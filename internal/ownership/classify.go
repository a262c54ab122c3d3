package ownership

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Claim is an instance's interest in one object, with what its inventory and state know of that.
type Claim struct {
	Owner artifact.Owner
	Token string
	// Entry has the object's lifecycle, and its last write if there was one.
	Entry artifact.Entry
	// Recorded says that the inventory or the state named the object before this run.
	Recorded bool
	// Manager is the field manager that the instance writes with, if it is not the default.
	Manager string
}

// Relation is what a live object is to an instance.
type Relation string

// The relations.
const (
	// Owned has the instance's token. No other object is ever deleted.
	Owned Relation = "owned"
	// OtherToken is from another create of the same instance.
	OtherToken Relation = "other-token"
	// Shared is held by others, in a scope that the instance asks to join. So is a chart's CRD that another has retained.
	Shared Relation = "shared"
	// Released was retained by this instance.
	Released Relation = "released"
	// Stripped is the object that the instance last wrote, without its annotations.
	Stripped Relation = "stripped"
	// Foreign is another instance's.
	Foreign Relation = "foreign"
	// Unproven has the instance's annotations of version 1, which may be a copy.
	Unproven Relation = "unproven"
	// Unmanaged is nobody's. So is an object whose annotations were copied from another.
	Unmanaged Relation = "unmanaged"
)

// IsHeld reports whether the instance is among the object's holders, with any token.
func (r Relation) IsHeld() bool { return r == Owned || r == OtherToken }

// IsWritable reports whether the instance may write the object without adopting it.
func (r Relation) IsWritable() bool {
	return r.IsHeld() || r == Shared || r == Released || r == Stripped
}

// Verdict says whose an object is.
type Verdict struct {
	Relation Relation
	// Live is the object's annotations.
	Live Annotations
	// Holder, of a Foreign object, is the ID of the instance that has it.
	Holder string
	// Others lists the holders besides this instance.
	Others []string
	// Deletion is the policy in force. Retain wins, whether the object or the entry has it.
	Deletion policy.Deletion
	// Adopted says that the object existed before this instance had it.
	Adopted bool
}

// MayDelete reports whether the instance may delete the object, which it no longer wants.
func (v Verdict) MayDelete() bool {
	return v.Relation == Owned && len(v.Others) == 0 && v.Deletion != policy.Retain
}

// RemainingHolders gives the holders that an object keeps when the instance writes it.
// An adoption displaces a lone holder, which no longer lists the object.
func (v Verdict) RemainingHolders() Holders {
	if v.Relation.IsWritable() || v.Relation == Foreign && v.Live.ListsHolders {
		return v.Live.Holders
	}
	return Holders{}
}

// Holds reports whether the instance has the object with the claim's token or, if the claim has none, with any.
func (c Claim) Holds(v Verdict) bool {
	return v.Relation == Owned || c.Token == "" && v.Relation.IsHeld()
}

// WouldHoldIfRecorded reports whether an object's annotations are those of the claim, whether or not they are a copy.
func (c Claim) WouldHoldIfRecorded(live map[string]any) bool {
	c.Recorded = true
	v, _ := Classify(live, c) // annotations that cannot be read are nobody's
	return c.Holds(v)
}

// WouldDelete predicts whether an object, which may be nil, is deleted once the instance no longer wants it.
// The deletion itself may still find a reason to keep it, such as the contents of a Namespace.
func (c Claim) WouldDelete(live map[string]any) bool {
	if IsWithKRO(live, c.Entry, c.Owner) {
		return true
	}
	v, _ := Classify(live, c) // the deletion reports annotations that cannot be read
	if c.Holds(v) {
		v.Relation = Owned
	}
	return v.MayDelete()
}

// IsUnclaimed reports whether no instance holds an object, has retained it, or has it as a child of KRO's.
func IsUnclaimed(live map[string]any) bool {
	v, err := Classify(live, Claim{})
	return err == nil && v.Holder == "" && len(v.Others) == 0 && v.Live.RetainedFrom == ""
}

// Classify is the ownership rule. Every write, delete, refresh and recovery goes by it.
// It fails if the object's annotations cannot be read.
func Classify(live map[string]any, claim Claim) (Verdict, error) {
	annotations, err := Read(live)
	if err != nil {
		return Verdict{Relation: Unproven, Deletion: claim.Entry.Lifecycle.Deletion}, err
	}
	v := Verdict{
		Live: annotations, Holder: cmp.Or(annotations.Holders.Creator, KROParent(live)), Others: annotations.Holders.Others(claim.Owner.ID()),
		Deletion: claim.Entry.Lifecycle.Deletion.OrRetain(annotations.Deletion),
	}
	// As in Helm, the annotation also counts if it was put on the live object.
	if claim.Entry.OfChart && policy.IsKeptByHelm(metadataOf(live).GetAnnotations()[policy.HelmResourcePolicyAnnotation]) {
		v.Deletion = policy.Retain
	}
	v.Relation = claim.relationTo(live, v)
	// A killed run may have annotated what it adopted, and not recorded that.
	v.Adopted = claim.Entry.Adopted || annotations.Adopted || v.Relation == Released
	return v, nil
}

func (c Claim) relationTo(live map[string]any, v Verdict) Relation {
	id, lifecycle := c.Owner.ID(), c.Entry.Lifecycle
	token, uid := v.Live.Holders.ByID[id].Token, string(metadataOf(live).GetUID())
	isOriginal := v.Live.Object != "" || c.Recorded || c.hasWritten(live)
	switch {
	case token != "" && !isOriginal:
		return Unproven
	case token != "" && token == c.Token:
		return Owned
	case token != "":
		return OtherToken
	case v.Live.Scope != "" && lifecycle.Sharing == policy.Shareable && v.Live.Scope == lifecycle.Instancing.Key, c.sharesDefinition(v.Live):
		return Shared
	case v.Live.Holders.Creator != "", v.Holder != "" && v.Holder != id:
		return Foreign
	case v.Live.RetainedFrom == id && isOriginal:
		return Released
	case v.Live.RetainedFrom != "" && lifecycle.Instancing.Key == policy.ChartCRDScope:
		return Shared // a CRD outlives its charts, and the next one uses it again
	case uid != "" && uid == c.Entry.Written.UID:
		return Stripped
	}
	return Unmanaged
}

// hasWritten tells an original from a copy where the annotations cannot: a copy has its copier as field manager.
func (c Claim) hasWritten(live map[string]any) bool {
	return slices.ContainsFunc(metadataOf(live).GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == policy.DefaultFieldManager || c.Manager != "" && entry.Manager == c.Manager
	})
}

// sharesDefinition reports whether two compositions meet at a singleton's RGD or
// prerequisite. One of them may be the singleton's own, deployed for itself.
func (c Claim) sharesDefinition(live Annotations) bool {
	creator, err := artifact.ParseOwner(live.Holders.Creator)
	return err == nil && creator.IsDefinition() && c.Owner.IsDefinition() &&
		(c.Entry.Lifecycle.DefinesSingleton() || live.Scope == policy.SingletonDefinitions)
}

// ForCreate gives the annotations of an object that the instance creates.
func (c Claim) ForCreate() Annotations { return c.ForUpdate(Verdict{}) }

// ForUpdate gives the annotations of an existing object once the instance has written it.
func (c Claim) ForUpdate(v Verdict) Annotations {
	id, lifecycle := c.Owner.ID(), c.Entry.Lifecycle
	a := Annotations{Object: ObjectName(c.Entry.Ref), Node: c.Entry.Node, Deletion: lifecycle.Deletion, Adopted: v.Adopted, Fence: v.Live.Fence}
	if lifecycle.Sharing == policy.Shareable {
		a.Scope = lifecycle.Instancing.Key
	}
	a.Holders = v.RemainingHolders().With(id, Holder{Token: c.Token})
	if !lifecycle.DefinesSingleton() && c.sharesDefinition(v.Live) {
		a.Holders = a.Holders.PreferCreator(id) // a singleton's own composition decides on its definition
	}
	isShared := len(a.Holders.ByID) > 1
	a.ListsHolders = isShared || lifecycle.Sharing == policy.Shareable || lifecycle.UnusedEvidence == policy.Consumers
	if isShared {
		a.Scope = cmp.Or(v.Live.Scope, a.Scope)
	}
	if a.Holders.Creator != id {
		a.Node, a.Deletion = v.Live.Node, v.Live.Deletion
	}
	return a
}

// ForLeaving gives the annotations of an object that the instance leaves to its other holders.
func (c Claim) ForLeaving(v Verdict) Annotations {
	a := v.Live
	a.Holders = a.Holders.Without(c.Owner.ID(), c.Token)
	// Those who remain must not be held to a spec that was only ours.
	a.Holders.Spec = ""
	return a
}
