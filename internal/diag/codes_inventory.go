package diag

// Problems with an inventory.
var (
	InventoryTaken      = define("INVENTORY_TAKEN", "Inventory name is taken", "The ConfigMap that would hold an inventory belongs to someone else.")
	InventoryUnreadable = define("INVENTORY_UNREADABLE", "Inventory cannot be read", "An inventory is damaged, or was written by a newer release.")
	InventoryChanged    = define("INVENTORY_CHANGED", "Inventory changed meanwhile", "Another run wrote or deleted the inventory while this one was using it.")
	InventoryMisplaced  = define("INVENTORY_MISPLACED", "The inventory is in another namespace", "A composition's inventory is not in `inventory_namespace`. The next apply moves it, and changes no object. It is a warning.")
)
