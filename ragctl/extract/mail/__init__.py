"""Mail. Each reader gives a `Message`, which is laid out in the same way whatever its format."""
