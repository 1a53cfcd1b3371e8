- id: spawnfix
  name: spawnfix
  description: Report what breaks when notebooks and scripts start processes.
  entry: spawnfix
  language: python
  files: \.(py|ipynb|sh|bash)$
  # Two runs side by side could both change one shared helper.
  require_serial: true
- id: spawnfix-fix
  name: spawnfix --fix
  description: Fix what breaks when notebooks and scripts start processes.
  entry: spawnfix --fix
  language: python
  files: \.(py|ipynb|sh|bash)$
  require_serial: true
