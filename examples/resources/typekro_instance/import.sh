# GROUP/KIND/NAMESPACE/NAME, with no namespace for cluster scope.
tofu import typekro_instance.shop kro.run/Web/default/shop
