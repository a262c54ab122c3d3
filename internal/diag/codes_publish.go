package diag

// Problems of publishing a composition, and of reading one from a cluster.
var (
	NotPublishable     = define("NOT_PUBLISHABLE", "Composition cannot be published", "The composition has a part that must not, or cannot, be stored in the cluster for others: a secret value, a hook or a chart.")
	NotPublished       = define("NOT_PUBLISHED", "Composition is not published", "The cluster has no published composition of that name, and no ResourceGraphDefinition of another tool.")
	PublicationInvalid = define("PUBLICATION_INVALID", "Published composition is not valid", "What the cluster holds was not written by `publish`, has been edited, or is from a later release.")
)
