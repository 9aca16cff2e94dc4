"""A recipe and label files in, a bundle out."""
