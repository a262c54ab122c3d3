variable "target" {
  description = "Who writes the objects: the provider (direct) or the KRO controller (kro)."
  type        = string
  default     = "direct"
}

variable "name" {
  description = "The name of the app, and of its objects."
  type        = string
}

variable "namespace" {
  description = "A namespace that exists."
  type        = string
  default     = "default"
}

variable "image" {
  description = "A container image that serves HTTP on port 80."
  type        = string
}

variable "replicas" {
  description = "The number of Pods. Null leaves it to the composition, which runs 2."
  type        = number
  default     = null
}

variable "env" {
  description = "Environment variables. They show in the plan, so keep secrets out."
  type        = map(string)
  default     = null
}

variable "host" {
  description = "The host name of an Ingress. Without it, none is made."
  type        = string
  default     = null
}
