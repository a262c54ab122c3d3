variable "target" {
  description = "What to render: plain objects (direct), or a definition and its instances for the KRO controller (kro)."
  type        = string
  default     = "kro"
}

variable "reports" {
  description = "The reports, by name."
  type = map(object({
    namespace = optional(string, "default")
    image     = string
    query     = string
    schedule  = optional(string)
  }))
}
