[
  .changes[]
  | "\(.address): \(.resource.kind) \(.resource.name)" as $object
  | if .holdsData and (.action == "delete" or .action == "replace") then
      "\($object) would lose its data"
    elif any(.after.spec.template.spec.containers[]?.image?; endswith(":latest")) then
      "\($object) would run an image that is not pinned"
    else
      empty
    end
]
| if length > 0 then join("\n") + "\n" | halt_error(1) else "The policy allows the plan." end
