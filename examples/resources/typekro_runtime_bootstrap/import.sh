# A cluster has one runtime, so the id is always this.
tofu import typekro_runtime_bootstrap.this typekro.dev/TypeKroRuntime/kro-system/runtime
