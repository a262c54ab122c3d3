variable "target" {
  description = "Who writes the objects: the provider (direct) or the KRO controller (kro)."
  type        = string
  default     = "direct"
}

variable "name" {
  description = "The name of the schedule, and the start of the operator's objects' names."
  type        = string
}

variable "namespace" {
  description = "A namespace that exists."
  type        = string
  default     = "default"
}

variable "image" {
  description = "The operator's container image."
  type        = string
}

variable "schedule" {
  description = "When to back up, as a cron expression. Null leaves it to the composition, which says 03:00."
  type        = string
  default     = null
}
