variable "target" {
  description = "Who writes the objects: the provider (direct) or the KRO controller (kro)."
  type        = string
  default     = "direct"
}

variable "name" {
  description = "The name of the app, and the start of its objects' names."
  type        = string
}

variable "namespace" {
  description = "A namespace that exists."
  type        = string
  default     = "default"
}

variable "image" {
  description = "The image's reference, best with its digest. It may be unknown until apply."
  type        = string
}

variable "robot" {
  description = "The registry, and the account that may pull from it. They may be unknown until apply."
  type        = object({ registry = string, name = string })
}

variable "token" {
  description = "The account's token. This module keeps it out of the plan and the state."
  type        = string
  sensitive   = true
  ephemeral   = true
}

variable "token_version" {
  description = "Any text that changes when the token does."
  type        = string
}
