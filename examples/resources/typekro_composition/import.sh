# A composition's id is its name.
tofu import typekro_composition.web web
