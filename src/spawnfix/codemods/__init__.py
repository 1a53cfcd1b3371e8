"""One file for each rule. `registry` lists them."""
