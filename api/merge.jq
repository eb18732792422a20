# Joins the parts of the OpenAPI document. A schema named XSpec with a constant `type` is a job's
# spec, and XResult is its result. One with "x-extends" is the schema of that name, with its own
# members added, and without the properties that "x-without" lists.
def reference: {"$ref": "#/components/schemas/\(.)"};

reduce .[] as $part ({}; . * $part)
| .info.version = $version
| .components.schemas |= (
    . as $schemas
    | map_values(
        if has("x-extends") then
          (."x-without" // []) as $dropped
          | $schemas[."x-extends"] * del(."x-extends", ."x-without")
          | delpaths([$dropped[] | ["properties", .]])
        else . end
      )
  )
| .components.schemas |= (
    . as $schemas
    | [to_entries[] | select((.key | endswith("Spec")) and .value.properties.type.const != null)
       | .key | rtrimstr("Spec")] as $jobs
    | .JobSpec = {oneOf: [$jobs[] | "\(.)Spec" | reference]}
    | .JobResult = {anyOf: [$jobs[] | "\(.)Result" | select($schemas[.] != null) | reference]}
  )
