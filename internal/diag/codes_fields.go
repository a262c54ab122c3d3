package diag

// Problems with the fields of an object that others write too.
var (
	FieldKept       = define("FIELD_KEPT", "Field stays for another manager", "A field that the plan removes or changes stays as it is, because another manager holds it.")
	FieldDisplaced  = define("FIELD_DISPLACED", "Another manager's field is removed", "Someone set a field in the place of a declared one. The server does not accept both, so it is removed.")
	FieldNotApplied = define("FIELD_NOT_APPLIED", "Field was not applied", "The server accepted a write, but its reply still has the old value of a field that was changed or removed.")
)
