"""Where data lives: the catalog of sets, finding them and downloading them."""
