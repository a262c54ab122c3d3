variable "target" {
  description = "Who writes the objects: the provider (direct) or the KRO controller (kro)."
  type        = string
  default     = "direct"
}

variable "environment" {
  description = "The name of a file in environments/, without .yaml."
  type        = string
}

variable "image" {
  description = "The container image that every tenant runs."
  type        = string
}

variable "tenants" {
  description = "The tenants, by name, each with the most Pods that it may run."
  type        = map(object({ pods = optional(number) }))
}
