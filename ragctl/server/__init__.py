"""Front ends that keep the service running between requests. They translate, and hold no logic."""
