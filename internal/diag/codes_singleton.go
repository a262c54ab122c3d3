package diag

// Singletons.
var (
	SingletonMismatch = define("SINGLETON_MISMATCH", "Singleton differs", "A composition asks for a singleton other than the one in the cluster, and only the composition that made it may change it. In a plan it is a warning.")
	SingletonShared   = define("SINGLETON_SHARED", "Singleton and instance clash", "A singleton belongs to its consumers and is not managed as an instance, and an instance is never used as a singleton.")
)
