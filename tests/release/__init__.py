"""What the releases gave their users. A test here changes only with an entry in CHANGELOG.md."""
