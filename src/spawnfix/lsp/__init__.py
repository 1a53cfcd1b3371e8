"""`spawnfix server`: the findings and fixes, for editors that speak the Language Server Protocol."""
