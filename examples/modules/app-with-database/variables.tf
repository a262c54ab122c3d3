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
  description = "The app's container image. It reads DATABASE_URL, and takes the argument migrate."
  type        = string
}

variable "storage" {
  description = "The size of the database's volume. It cannot change later."
  type        = string
  default     = null
}
