package diag

// InventoryMisplaced is about the provider's inventory_namespace.
var InventoryMisplaced = define("INVENTORY_MISPLACED", "The inventory is in another namespace",
	"A composition's inventory is not in `inventory_namespace`. The next apply moves it, and changes no object. It is a warning.")
