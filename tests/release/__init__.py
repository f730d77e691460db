"""What the release gave its users. These tests are added to, and never changed."""
