"""What Davenport keeps on disk, and the key that protects it."""
