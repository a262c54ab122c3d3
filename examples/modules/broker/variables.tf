variable "name" {
  description = "The name of the release and of its queue."
  type        = string
}

variable "namespace" {
  description = "A namespace that exists."
  type        = string
  default     = "default"
}

variable "replicas" {
  description = "The number of Pods. Null leaves it to the composition, which says 1."
  type        = number
  default     = null
}

variable "size" {
  description = "The size of the queue. Null leaves it to the composition, which says 100."
  type        = number
  default     = null
}

variable "license" {
  description = "The license key. It is stored only in the cluster."
  type        = string
  ephemeral   = true
}

variable "license_version" {
  description = "Change it with the license key."
  type        = string
  default     = "1"
}

variable "secrets_version" {
  description = "Change it to replace the password and the certificates that the chart generates."
  type        = string
  default     = null
}
