variable "target" {
  description = "Who writes the objects: the provider (direct) or the KRO controller (kro)."
  type        = string
  default     = "direct"
}

variable "repository_url" {
  description = "The Helm repository that holds the charts."
  type        = string
}

variable "releases" {
  description = "The releases, by name. Values are the text of a values.yaml, so that each release can have a shape of its own."
  type = map(object({
    namespace = optional(string, "default")
    chart     = string
    version   = string
    values    = optional(string, "{}")
  }))
}
